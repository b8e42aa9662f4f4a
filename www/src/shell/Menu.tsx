import { type ReactNode, useEffect, useId, useRef, useState } from "react";

interface Props {
  name: string;
  label: ReactNode;
  className: string;
  children: ReactNode;
  onOpen?(): void;
}

/** A button with a popover. Any button in it closes it, unless it is or is inside an element marked `data-stays`. */
export function Menu({ name, label, className, children, onOpen }: Props) {
  const id = useId();
  const opener = useRef<HTMLButtonElement>(null);
  const popover = useRef<HTMLDivElement>(null);

  const [wasOpened, setWasOpened] = useState(false);

  useEffect(() => {
    popover.current?.addEventListener("click", ({ target }) => {
      const isChoice =
        target instanceof Element && target.closest("button") && !target.closest("[data-stays]");
      if (isChoice) popover.current?.hidePopover();
    });
  }, []);

  function open() {
    const anchor = opener.current?.getBoundingClientRect();
    if (!anchor || !popover.current) return;
    popover.current.style.setProperty("--top", `${anchor.bottom}px`);
    popover.current.style.setProperty("--left", `${anchor.left}px`);
    setWasOpened(true);
    onOpen?.();
  }

  return (
    <>
      <button
        type="button"
        ref={opener}
        className={className}
        aria-label={name}
        title={name}
        popoverTarget={id}
        onClick={open}
      >
        {label}
      </button>
      <div id={id} ref={popover} popover="auto" className="menu">
        {wasOpened && children}
      </div>
    </>
  );
}
