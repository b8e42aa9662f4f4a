import type { Column } from "../core/types/Column";
import "../styles/assembly.css";

/** Where a column's own assembly is pasted and edited. */
export function PastedText({
  column,
  onChange,
}: {
  column: Column;
  onChange(column: Column): void;
}) {
  return (
    <textarea
      className="pasted-text"
      aria-label="Pasted assembly"
      placeholder="Paste assembly here, in AT&T or Intel syntax: from gcc -S, clang -S or Compiler Explorer. With -g, its lines take the source's colours."
      spellCheck={false}
      autoCapitalize="off"
      value={column.assembly}
      onChange={(event) => onChange({ ...column, assembly: event.target.value })}
    />
  );
}
