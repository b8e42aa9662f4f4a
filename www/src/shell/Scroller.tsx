import type { ReactNode, Ref } from "react";

interface Props {
  label: string;
  children: ReactNode;
  ref?: Ref<HTMLElement>;
}

/** A part of the page that scrolls by itself, also by keyboard. */
export function Scroller({ label, children, ref }: Props) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari scrolls by keyboard only what has focus.
    <section className="scroller" aria-label={label} tabIndex={0} ref={ref}>
      {children}
    </section>
  );
}
