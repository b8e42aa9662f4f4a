import type { ReactNode } from "react";

interface Props {
  label: string;
  children: ReactNode;
  /** Without it the button is disabled, but keeps the focus. */
  onClick: (() => void) | undefined;
}

export function IconButton({ label, children, onClick }: Props) {
  return (
    <button
      type="button"
      className="icon"
      aria-label={label}
      title={label}
      aria-disabled={!onClick}
      onClick={onClick}
    >
      {children}
    </button>
  );
}
