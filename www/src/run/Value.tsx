// Values that can be picked, by pointer or with the arrow keys.

import { type KeyboardEvent, type ReactNode, use } from "react";
import type { Cell } from "../core/types/Cell";
import { classes } from "../shell/text";
import { Selecting, type Selection } from "./selection";

interface Props extends Selection {
  className?: string;
  children: ReactNode;
}

export function Pickable({ name, place, className = "", children }: Props) {
  const { selected, select } = use(Selecting);
  return (
    <button
      type="button"
      className={classes("pickable", className)}
      tabIndex={-1}
      aria-pressed={JSON.stringify(selected?.place) === JSON.stringify(place)}
      onClick={() => select({ name, place })}
    >
      {children}
    </button>
  );
}

export function Marked({ changed, children }: { changed: boolean; children: ReactNode }) {
  return changed ? <mark title="Changed">{children}</mark> : <span>{children}</span>;
}

export function Value({ name, cell, holds }: { name: string; cell: Cell; holds?: string[] }) {
  return (
    <td className="value">
      <Pickable name={name} place={cell.place}>
        <span className={classes("text", kindOf(cell))} title={cell.text}>
          <Marked changed={cell.changed}>{cell.text}</Marked>
        </span>{" "}
        {holds?.length ? (
          <span className="note holds">{holds.join(", ")}</span>
        ) : (
          <span className="note">{cell.note}</span>
        )}
      </Pickable>
    </td>
  );
}

/** Long hex loses its first digits, since the last ones tell addresses apart. */
const kindOf = ({ text }: Cell) =>
  (text.startsWith("0x") && "is-hex") || (text === "clobbered" && "is-clobbered");

const STEPS: Record<string, number> = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 };

/** For a part of the page that has pickable values, and is one stop for the Tab key. */
export function pickWithArrows(event: KeyboardEvent<HTMLElement>) {
  const step = STEPS[event.key];
  if (!step || (event.target as Element).matches("select, input")) return;
  const values = [...event.currentTarget.querySelectorAll<HTMLElement>(".pickable")];
  const from = values.indexOf(event.target as HTMLElement);
  const next = values[from < 0 && step < 0 ? values.length - 1 : from + step];
  if (!next) return;
  event.preventDefault();
  next.focus();
  next.click();
}
