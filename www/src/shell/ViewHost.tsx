import { type ComponentType, Suspense, useCallback } from "react";
import { VIEWS, type View, type ViewProps, type ViewStates } from "../views";

interface Props<Name extends View> extends Omit<ViewProps<ViewStates[Name]>, "onState"> {
  view: Name;
  onChange(view: Name, changes: Partial<ViewStates[Name]>): void;
}

/** Draws a view, once its code has arrived. */
export function ViewHost<Name extends View>({ view, onChange, ...rest }: Props<Name>) {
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
