import { useEffect, useEffectEvent } from "react";

/** Function keys work everywhere on the page, and the others wherever they would type nothing. */
export function useKeys(actions: Record<string, (() => void) | undefined>) {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const { key, target, shiftKey } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    const typing =
      "input:not([type=range]), textarea, select, [contenteditable], dialog, [popover]";
    if (!/^F\d/.test(key) && target instanceof Element && target.closest(typing)) return;
    // Caps Lock does not turn a run round.
    const letter = shiftKey ? key.toUpperCase() : key.toLowerCase();
    const action = actions[key.length === 1 ? letter : key];
    if (!action) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}
