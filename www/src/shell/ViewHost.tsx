import { type ComponentType, memo, Suspense, useCallback } from "react";
import { VIEWS, type View, type ViewProps, type ViewStates } from "../views";
import { Guard } from "./Guard";

interface Props<Name extends View> extends Omit<ViewProps<ViewStates[Name]>, "onState"> {
  view: Name;
}

/** Draws a view, once its code has arrived. A keystroke redraws it only when its answer comes. */
export const ViewHost = memo(Host) as typeof Host;

function Host<Name extends View>({ view, ...rest }: Props<Name>) {
  const { onChange } = rest;
  const Component: ComponentType<ViewProps<ViewStates[Name]>> = VIEWS[view].Component;
  const onState = useCallback(
    (changes: Partial<ViewStates[Name]>) => onChange(view, changes),
    [view, onChange],
  );
  if (VIEWS[view].needsCompiler && rest.source.language === "assembly") {
    return (
      <p className="notice">
        Assembly is machine code already, so no pass runs on it and no registers are allocated.
        Compare shows its bytes, and Run steps through it.
      </p>
    );
  }
  return (
    <Guard onReset={() => onState(VIEWS[view].defaults)}>
      <Suspense fallback={<p className="notice is-late">Loading…</p>}>
        <Component {...rest} onState={onState} />
      </Suspense>
    </Guard>
  );
}
