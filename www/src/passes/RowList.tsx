// Rows that are linked to source lines, drawn by the caller. Only those in view are in the document.

import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useEffect, useEffectEvent, useId, useRef, useState } from "react";
import { hueClass } from "../listing/hue";
import { classes } from "../shell/text";

interface Props<Row> {
  label: string;
  rows: Row[];
  rowHeight?: number;
  line: number;
  /** A row to bring into view, whenever this changes. */
  reveal?: { index: number };
  classOf?(row: Row, index: number): string;
  onLine(line: number): void;
  onRow?(index: number): void;
  onScrollSideways?(left: number): void;
  children(row: Row, index: number): ReactNode;
}

const MOVES: Record<string, number> = {
  ArrowUp: -1,
  ArrowDown: 1,
  Home: Number.NEGATIVE_INFINITY,
  End: Number.POSITIVE_INFINITY,
};

export function RowList<Row extends { line: number | null }>(props: Props<Row>) {
  const { label, rows, rowHeight = 20, line, reveal, classOf, children } = props;
  const id = useId();
  const pane = useRef<HTMLDivElement>(null);
  const [active, setActive] = useState(0);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => pane.current,
    estimateSize: () => rowHeight,
    overscan: 10,
    paddingEnd: 10,
  });

  const show = useEffectEvent((isWanted: (row: Row, index: number) => boolean) => {
    const { startIndex = 0, endIndex = 0 } = list.range ?? {};
    const isInView = (index: number) => startIndex <= index && index < endIndex;
    const wanted = rows.flatMap((row, index) => (isWanted(row, index) ? [index] : []));
    if (wanted[0] !== undefined && !wanted.some(isInView)) {
      list.scrollToIndex(wanted[0], { align: "center" });
    }
  });
  useEffect(() => show((row) => row.line === line), [line]);
  useEffect(() => show((_, index) => index === reveal?.index), [reveal]);

  function choose(index: number) {
    const chosen = rows[index]?.line;
    setActive(index);
    props.onRow?.(index);
    if (chosen) props.onLine(chosen);
  }

  const items = list.getVirtualItems();
  return (
    <div
      className="listing"
      ref={pane}
      role="listbox"
      tabIndex={0}
      aria-label={label}
      aria-multiselectable
      aria-activedescendant={items.some((it) => it.index === active) ? id + active : undefined}
      onScroll={(event) => props.onScrollSideways?.(event.currentTarget.scrollLeft)}
      onKeyDown={(event) => {
        const move = MOVES[event.key];
        if (move === undefined) return;
        event.preventDefault();
        const index = Math.max(0, Math.min(rows.length - 1, active + move));
        choose(index);
        list.scrollToIndex(index);
      }}
    >
      <div
        className="stage-rows"
        style={{ height: list.getTotalSize(), paddingTop: items[0]?.start }}
      >
        {items.map(({ index }) => {
          const row = rows[index];
          if (!row) return null;
          const hue = row.line !== null && hueClass(row.line);
          return (
            <div
              key={index}
              id={id + index}
              role="option"
              tabIndex={-1}
              aria-selected={row.line === line}
              className={classes(
                "stage-row",
                hue,
                classOf?.(row, index) ?? null,
                index === active && "is-focused",
              )}
              style={{ height: rowHeight }}
              onPointerUp={() => choose(index)}
            >
              {children(row, index)}
            </div>
          );
        })}
      </div>
    </div>
  );
}
