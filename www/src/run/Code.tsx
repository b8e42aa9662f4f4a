// The listing of a run: shaded by counts, with breakpoints in its margin.

import { type CSSProperties, useMemo } from "react";
import type { Counts } from "../core/types/Counts";
import type { Moment } from "../core/types/Moment";
import type { RunListing } from "../core/types/RunListing";
import { ListingView } from "../listing/ListingView";
import { classes, counted } from "../shell/text";

interface Props {
  code: RunListing;
  moment: Moment;
  line: number;
  onLine(line: number): void;
  onBreakpoint(row: number): void;
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });

export function Code({ code, moment, line, onLine, onBreakpoint }: Props) {
  const { rowCounts, breakpointRows, clue } = moment;
  const counts = useMemo(() => new Map(rowCounts), [rowCounts]);
  const most = rowCounts.reduce((most, [, times]) => Math.max(most, times), 16);

  function margin(row: number) {
    const times = counts.get(row) ?? 0;
    const isInstruction = code.addresses[row] !== null;
    const isStop = breakpointRows.includes(row);
    const ran = `Executed ${counted(times, "time")}`;
    return (
      <span
        className={classes(
          "margin",
          isInstruction && "can-stop",
          clue?.row === row && "is-culprit",
        )}
        style={{ "--heat": Math.sqrt(times / most) } as CSSProperties}
        title={isInstruction ? `${ran}. Click for a breakpoint (B)` : undefined}
        onPointerUp={() => onBreakpoint(row)}
      >
        {isStop && <span className="breakpoint" role="img" aria-label="Breakpoint" />}
        {clue?.row === row && <b title="This overwrote it">×</b>}
        {times > 0 && <span className="times">{COMPACT.format(times)}</span>}
      </span>
    );
  }
  return (
    <>
      <ListingView
        label="Running code"
        rows={code.listing.rows}
        line={line}
        next={moment.row ?? undefined}
        margin={margin}
        keys={{ b: onBreakpoint, F2: onBreakpoint }}
        onLine={onLine}
      />
      <Totals counts={moment.counts} />
    </>
  );
}

function Totals({ counts: { loads, stores, branches, calls, peakStack } }: { counts: Counts }) {
  const totals = { loads, stores, branches, calls, "peak stack": peakStack };
  return (
    <dl className="totals" aria-label="Counts">
      {Object.entries(totals).map(([name, count]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{count.toLocaleString("en")}</dd>
        </div>
      ))}
    </dl>
  );
}
