import { memo, useCallback, useEffect, useState } from "react";
import { loadFull } from "../core/client";
import { VIEWS, type View, type ViewProps, type ViewStates } from "../views";
import { Guard } from "./Guard";

interface Props<Name extends View> extends Omit<ViewProps<ViewStates[Name]>, "onState"> {
  view: Name;
}

/** Draws a view, once its code has arrived. A keystroke redraws it only when its answer comes. */
export const ViewHost = memo(Host) as typeof Host;

function Host<Name extends View>({ view, ...rest }: Props<Name>) {
  const { onChange } = rest;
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
      <Loaded view={view} {...rest} onState={onState} />
    </Guard>
  );
}

/** Not with `lazy`, whose fallback React shows for at least 300 ms. */
function Loaded<Name extends View>({
  view,
  ...props
}: { view: Name } & ViewProps<ViewStates[Name]>) {
  const [Component, setComponent] = useState(() => VIEWS[view].Component);
  useEffect(() => {
    const { load } = VIEWS[view];
    if (!load) return;
    Promise.all([load(), loadFull()]).then(
      ([loaded]) => setComponent(() => loaded.default),
      // So that the guard sees it.
      (error) =>
        setComponent(() => {
          throw error;
        }),
    );
  }, [view]);
  return Component ? <Component {...props} /> : <p className="notice is-late">Loading…</p>;
}
