import type { Cell } from "../core/types/Cell";

/** A value in hex and as the core reads it, marked if it has changed. */
export function Value({ cell: { hex, reading, changed } }: { cell: Cell }) {
  const Emphasis = changed ? "mark" : "span";
  return (
    <td className="value">
      <Emphasis title={changed ? `${hex}, changed` : hex}>
        <span className="hex">{hex}</span> <span className="reading">{reading}</span>
      </Emphasis>
    </td>
  );
}
