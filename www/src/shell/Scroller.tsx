import { type KeyboardEventHandler, type ReactNode, useEffect, useRef } from "react";

interface Props {
  label: string;
  children: ReactNode;
  /** If given, the end is brought into view whenever this or the size of the pane changes. */
  end?: unknown;
  onKeyDown?: KeyboardEventHandler<HTMLElement>;
}

/** A part of the page that scrolls by itself, also by keyboard. */
export function Scroller({ label, children, end, onKeyDown }: Props) {
  const ref = useRef<HTMLElement>(null);
  useEffect(() => {
    const pane = ref.current;
    if (!pane || end === undefined) return;
    // It fires once at the start, too.
    const observer = new ResizeObserver(() => pane.scrollTo({ top: pane.scrollHeight }));
    observer.observe(pane);
    return () => observer.disconnect();
  }, [end]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari scrolls by keyboard only what has focus.
    <section className="scroller" aria-label={label} tabIndex={0} ref={ref} onKeyDown={onKeyDown}>
      {children}
    </section>
  );
}
