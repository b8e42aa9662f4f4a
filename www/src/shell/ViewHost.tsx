import { type ComponentType, Suspense, useCallback } from "react";
import { VIEWS, type View, type ViewProps, type ViewStates } from "../views";

interface Props<Name extends View> extends Omit<ViewProps<ViewStates[Name]>, "onState"> {
  view: Name;
}

/** Draws a view, once its code has arrived. */
export function ViewHost<Name extends View>({ view, ...rest }: Props<Name>) {
  const { onChange } = rest;
  const Component: ComponentType<ViewProps<ViewStates[Name]>> = VIEWS[view].Component;
  const onState = useCallback(
    (changes: Partial<ViewStates[Name]>) => onChange(view, changes),
    [view, onChange],
  );
  return (
    <Suspense>
      <Component {...rest} onState={onState} />
    </Suspense>
  );
}
