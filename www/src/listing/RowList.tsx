// Rows that are linked to source lines, drawn by the caller. Only those in view are in the document.

import { useVirtualizer } from "@tanstack/react-virtual";
import {
  type CSSProperties,
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useId,
  useRef,
  useState,
} from "react";
import { classes } from "../shell/text";
import { hueClass } from "./hue";

export interface RowListProps<Row> {
  label: string;
  rows: Row[];
  /** The source line whose rows stand out. */
  line: number;
  /** The row that is about to run. It stays in view. */
  next?: number;
  /** What further keys do to a row. */
  keys?: Record<string, (row: number) => void>;
  onLine(line: number): void;
}

interface Props<Row> extends RowListProps<Row> {
  rowHeight?: number;
  style?: CSSProperties;
  /** A row to bring into view, whenever this changes. */
  reveal?: { index: number };
  classOf(row: Row, index: number): string;
  onRow?(index: number): void;
  onScrollSideways?(left: number): void;
  children(row: Row, index: number): ReactNode;
}

export function RowList<Row extends { line: number | null }>(props: Props<Row>) {
  const { label, rows, rowHeight = 20, style, line, next, reveal, keys, classOf, children } = props;
  const id = useId();
  const pane = useRef<HTMLDivElement>(null);
  const [focused, setFocused] = useState(0);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => pane.current,
    estimateSize: () => rowHeight,
    overscan: 8,
    paddingEnd: 10,
    scrollPaddingStart: 2 * rowHeight,
    scrollPaddingEnd: 2 * rowHeight,
  });

  /** Scrolls to the first of some rows, unless any of them is in view. */
  function show(isWanted: (row: Row) => boolean) {
    const { startIndex = 0, endIndex = 0 } = list.range ?? {};
    const first = rows.findIndex(isWanted);
    if (first >= 0 && !rows.slice(startIndex, endIndex).some(isWanted))
      list.scrollToIndex(first, { align: "center" });
    return first;
  }
  const showLine = useEffectEvent((wanted: number) => {
    if (next !== undefined && rows[next]?.line === wanted) return;
    const first = show((row) => row.line === wanted);
    // The keys go on from the cursor's line.
    if (first >= 0 && rows[focused]?.line !== wanted) setFocused(first);
  });
  const showRow = useEffectEvent((index: number) => show((row) => row === rows[index]));
  useEffect(() => showLine(line), [line]);
  useEffect(() => {
    if (reveal) showRow(reveal.index);
  }, [reveal]);
  useEffect(() => {
    if (next !== undefined) list.scrollToIndex(next);
  }, [list, next]);

  function choose(index: number) {
    const row = rows[index];
    if (!row) return;
    setFocused(index);
    props.onRow?.(index);
    if (row.line !== null) props.onLine(row.line);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (keys && Object.hasOwn(keys, event.key) && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      keys[event.key]?.(focused);
    }
    const last = rows.length - 1;
    const page = Math.floor((pane.current?.clientHeight ?? 0) / rowHeight) - 1;
    const step = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -last,
      End: last,
      Enter: 0,
    }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const index = Math.max(0, Math.min(last, focused + step));
    choose(index);
    list.scrollToIndex(index);
  }

  const items = list.getVirtualItems();
  const isFocusDrawn = items.some(({ index }) => index === focused);
  return (
    <div
      className="listing"
      ref={pane}
      role="listbox"
      tabIndex={0}
      aria-label={label}
      aria-multiselectable
      aria-activedescendant={isFocusDrawn ? `${id}-${focused}` : undefined}
      onScroll={(event) => props.onScrollSideways?.(event.currentTarget.scrollLeft)}
      onKeyDown={onKeyDown}
    >
      <div
        className="rows"
        style={{ ...style, height: list.getTotalSize(), paddingTop: items[0]?.start }}
      >
        {items.map(({ index }) => {
          const row = rows[index];
          return (
            row && (
              <div
                key={index}
                id={`${id}-${index}`}
                role="option"
                tabIndex={-1}
                aria-selected={row.line === line}
                aria-current={index === next ? "step" : undefined}
                aria-posinset={index + 1}
                aria-setsize={rows.length}
                className={classes(
                  classOf(row, index),
                  row.line !== null && hueClass(row.line),
                  index === focused && "is-focused",
                )}
                style={{ height: rowHeight }}
                onPointerUp={() => choose(index)}
              >
                {children(row, index)}
              </div>
            )
          );
        })}
      </div>
    </div>
  );
}
