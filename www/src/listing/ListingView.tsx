// A column's rows of code.

import { type CSSProperties, type ReactNode, useMemo } from "react";
import type { Row } from "../core/types/Row";
import { classes } from "../shell/text";
import { RowCells } from "./RowCells";
import { RowList, type RowListProps } from "./RowList";

interface Props extends RowListProps<Row> {
  selected?: number;
  /** What stands in front of a row. */
  margin?(row: number): ReactNode;
  onSelect?(row: number | undefined): void;
}

/** The rare longer instruction pushes its text aside, rather than widening every row. */
const MOST_ALIGNED_BYTES = 8;

export function ListingView({ selected, margin, onSelect, ...list }: Props) {
  const { rows, keys } = list;
  const widths = useMemo(() => columnWidths(rows), [rows]);
  return (
    <RowList
      {...list}
      style={widths}
      keys={{ ...keys, ...(onSelect && { Escape: () => onSelect(undefined) }) }}
      classOf={({ kind, change }, index) =>
        classes("row", kind, change ?? null, index === selected && "is-picked")
      }
      onRow={onSelect}
    >
      {(row, index) => (
        <>
          {margin?.(index)}
          <RowCells {...row} opensPart={opensPart(rows, index)} />
        </>
      )}
    </RowList>
  );
}

function opensPart(rows: Row[], index: number): boolean {
  for (let before = index - 1; before >= 0 && rows[before]?.kind !== "heading"; before--) {
    if (rows[before]?.part) return rows[before]?.part !== rows[index]?.part;
  }
  return true;
}

function columnWidths(rows: Row[]): CSSProperties {
  const widest = (width: (row: Row) => number) =>
    rows.reduce((most, row) => Math.max(most, width(row)), 0);
  return {
    "--bytes": Math.min(
      MOST_ALIGNED_BYTES,
      widest(({ bytes }) => (bytes ? (bytes.length + 1) / 3 : 0)),
    ),
    "--digits": String(widest(({ line }) => line ?? 0)).length,
    "--parts": widest(({ part }) => (part ? 1 : 0)),
  } as CSSProperties;
}
