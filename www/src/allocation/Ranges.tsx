// The code, with a lane beside it for each value's live range.

import { type CSSProperties, useMemo, useRef } from "react";
import type { RangeRow } from "../core/types/RangeRow";
import { RowList } from "../listing/RowList";
import { CodeText } from "../passes/CodeText";
import { classes } from "../shell/text";
import { inFocus, type PartProps, paint, shortened, standingOf } from "./picture";

const LANE = 16;
const ROW = 20;
const MOST_CODE_COLUMNS = 30;
const MOST_NAME_COLUMNS = 10;

interface Props extends PartProps {
  line: number;
  onLine(line: number): void;
}

export function Ranges({ line, onLine, ...part }: Props) {
  const { replay, values, picked, onPick } = part;
  const { rows } = replay;
  const heads = useRef<HTMLDivElement>(null);
  const lanes = new Map(replay.values.map(({ id }, index) => [id, index * LANE + LANE / 2]));
  const focus = inFocus(part).map((id) => values.get(id)?.leader);
  const stressed = replay.values.filter(({ leader }) => focus.includes(leader));
  const pickedRow = picked?.row ?? picked?.edge?.row;
  const reveal = useMemo(() => ({ index: pickedRow ?? -1 }), [pickedRow]);
  const columns = Math.min(MOST_CODE_COLUMNS, Math.max(16, ...rows.map((row) => row.text.length)));
  const width = lanes.size * LANE;

  function cells(row: RangeRow, after: number[]) {
    const named = new Set([...row.live, ...after, ...row.writes]);
    return (
      <svg className="range-lanes" style={{ width }} aria-hidden>
        {stressed.map(({ id }) => (
          <rect key={id} x={(lanes.get(id) ?? 0) - LANE / 2} width={LANE} height={ROW} />
        ))}
        {[...named].map((id) => {
          const [value, x] = [values.get(id), lanes.get(id)];
          const [top, bottom] = [
            row.live.includes(id) ? 0 : ROW / 2,
            after.includes(id) ? ROW : ROW / 2,
          ];
          return (
            value && (
              <g key={id} className={standingOf(value)} style={paint(value.colour)}>
                <line className="range" x1={x} x2={x} y1={top} y2={bottom} />
                {row.writes.includes(id) ? (
                  <circle className="write" cx={x} cy={ROW / 2} r={4} />
                ) : (
                  row.reads.includes(id) && <circle className="read" cx={x} cy={ROW / 2} r={3.25} />
                )}
              </g>
            )
          );
        })}
      </svg>
    );
  }

  return (
    <div className="ranges" style={{ "--columns": columns } as CSSProperties}>
      <div className="lane-heads">
        <p className="key">
          <span className="write" /> written <span className="read" /> read
        </p>
        <div className="names" ref={heads}>
          {replay.values.map((value) => (
            <button
              key={value.id}
              type="button"
              className={classes(
                value.isFixed && "is-fixed",
                stressed.includes(value) && "is-stressed",
              )}
              aria-pressed={value.id === picked?.value}
              title={value.name}
              onClick={() => onPick(value.id === picked?.value ? {} : { value: value.id })}
            >
              <span>{shortened(value.name, MOST_NAME_COLUMNS)}</span>
            </button>
          ))}
        </div>
      </div>
      <RowList
        label="Live ranges"
        rows={rows}
        line={line}
        reveal={reveal}
        classOf={(row, index) =>
          classes(
            "stage-row",
            row.kind,
            row.vanishes && "vanishes",
            index === pickedRow && "is-picked",
          )
        }
        onLine={onLine}
        onRow={(row) => onPick({ row })}
        onScrollSideways={(left) => heads.current?.scrollTo({ left })}
      >
        {(row, index) =>
          row.kind === "instruction" ? (
            <>
              <span className="pinned">
                <span className="line">{row.line}</span>
                <span className="text">
                  <CodeText text={row.text} />
                </span>
              </span>
              {cells(row, rows[index + 1]?.live ?? [])}
            </>
          ) : (
            <span className="live-set">
              <b>{row.kind === "start" && `${row.text}:`}</b>{" "}
              <small>{row.kind === "start" ? "live-in" : "live-out"}</small>{" "}
              {row.live.map((id) => values.get(id)?.name).join(" ") || "none"}
            </span>
          )
        }
      </RowList>
    </div>
  );
}
