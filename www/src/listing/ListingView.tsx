// Rows of code, of which only those in view are in the document.

import { useVirtualizer } from "@tanstack/react-virtual";
import {
  type CSSProperties,
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useId,
  useMemo,
  useRef,
  useState,
} from "react";
import type { Row } from "../core/types/Row";
import { classes } from "../shell/text";
import { hueClass } from "./hue";
import { RowCells } from "./RowCells";

interface Props {
  label: string;
  rows: Row[];
  /** The source line whose rows stand out. */
  line: number;
  /** The row that is about to run. */
  next?: number;
  selected?: number;
  /** What stands in front of a row, and what further keys do to one. */
  margin?(row: number): ReactNode;
  keys?: Record<string, (row: number) => void>;
  onLine(line: number): void;
  onSelect?(row: number | undefined): void;
}

const ROW_HEIGHT = 20;
/** The rare longer instruction pushes its text aside, rather than widening every row. */
const MOST_ALIGNED_BYTES = 8;

export function ListingView(props: Props) {
  const { label, rows, line, next, selected, margin, keys, onLine, onSelect } = props;
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [focused, setFocused] = useState(0);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
    paddingEnd: ROW_HEIGHT / 2,
    scrollPaddingStart: 2 * ROW_HEIGHT,
    scrollPaddingEnd: 2 * ROW_HEIGHT,
  });
  const widths = useMemo(() => columnWidths(rows), [rows]);

  const revealLine = useEffectEvent((wanted: number) => {
    if (next !== undefined && rows[next]?.line === wanted) return;
    const first = rows.findIndex((row) => row.line === wanted);
    // The keys go on from the cursor's line.
    if (first >= 0 && rows[focused]?.line !== wanted) setFocused(first);
    const { startIndex = 0, endIndex = 0 } = virtualizer.range ?? {};
    if (rows.slice(startIndex, endIndex).some((row) => row.line === wanted)) return;
    if (first >= 0) virtualizer.scrollToIndex(first, { align: "center" });
  });
  useEffect(() => revealLine(line), [line]);
  useEffect(() => {
    if (next !== undefined) virtualizer.scrollToIndex(next);
  }, [virtualizer, next]);

  function choose(index: number) {
    const row = rows[index];
    if (!row) return;
    setFocused(index);
    onSelect?.(index);
    if (row.line !== null) onLine(row.line);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (keys && Object.hasOwn(keys, event.key) && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      keys[event.key]?.(focused);
    }
    const last = rows.length - 1;
    if (event.key === "Escape") onSelect?.(undefined);
    const page = Math.floor((scroller.current?.clientHeight ?? 0) / ROW_HEIGHT) - 1;
    const steps = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -last,
      End: last,
    };
    const step = { ...steps, Enter: 0 }[event.key];
    const wanted = step === undefined ? undefined : focused + step;
    if (wanted === undefined) return;
    event.preventDefault();
    const index = Math.max(0, Math.min(last, wanted));
    choose(index);
    virtualizer.scrollToIndex(index);
  }

  const items = virtualizer.getVirtualItems();
  const isFocusDrawn = items.some(({ index }) => index === focused);
  return (
    <div
      className="listing"
      ref={scroller}
      role="listbox"
      tabIndex={0}
      aria-label={label}
      aria-multiselectable
      aria-activedescendant={isFocusDrawn ? `${id}-${focused}` : undefined}
      onKeyDown={onKeyDown}
    >
      <div
        className="rows"
        style={{ ...widths, height: virtualizer.getTotalSize(), paddingTop: items[0]?.start }}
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
                  "row",
                  row.kind,
                  row.change ?? null,
                  index === selected && "is-picked",
                  row.line !== null && hueClass(row.line),
                  index === focused && "is-focused",
                )}
                onPointerUp={() => choose(index)}
              >
                {margin?.(index)}
                <RowCells {...row} opensPart={opensPart(rows, index)} />
              </div>
            )
          );
        })}
      </div>
    </div>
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
