// The rewrites behind a line in each column, or behind one instruction, in the compiler's words.

import { type ReactNode, useCallback } from "react";
import type { Core } from "../core/client";
import type { Decision } from "../core/types/Decision";
import type { LineReport } from "../core/types/LineReport";
import { useAnswer } from "../core/useAnswer";
import type { Build } from "../core/useCompilation";
import { titleOf } from "../listing/column";
import { Prose } from "../shell/Prose";
import { Scroller } from "../shell/Scroller";
import { counted, numbered } from "../shell/text";
import { DecisionItem } from "./DecisionItem";
import type { Selection } from "./selection";

export interface Leads {
  onLine(line: number): void;
  onPass(column: number, decision: Decision): void;
}

interface Props extends Leads {
  build: Build;
  line: number;
  selection: Selection | undefined;
}

export function Why({ build, line, selection, ...leads }: Props) {
  const [picked, row] = [selection?.column, selection?.ownIndex];
  const question = useCallback(
    async (core: Core) => {
      const { source, columns } = build;
      const column = picked === undefined ? undefined : columns[picked];
      const trail = column && row !== undefined && (await core.reportRow(source, column, row));
      const reports: [number, LineReport][] =
        trail && picked !== undefined
          ? [[picked, trail]]
          : numbered(await core.reportLine(source, columns, line));
      return { columns, reports, isTrail: Boolean(trail) };
    },
    [build, line, picked, row],
  );
  const { answer, failure } = useAnswer(question);
  if (failure) return <p className="notice">The compiler failed to report on this line.</p>;
  return (
    <Scroller label="Why">
      <div className="reports">
        {answer?.reports.map(([index, report]) => {
          const column = answer.columns[index];
          const { instructions, excerpt } = report;
          const count = instructions ? counted(instructions, "instruction") : "no code";
          const origin = excerpt && (
            <>
              from <code>{excerpt}</code>
            </>
          );
          return (
            <Report key={index} index={index} report={report} {...leads}>
              <b>{column && titleOf(column)}</b> {answer.isTrail ? origin : count}
            </Report>
          );
        })}
      </div>
    </Scroller>
  );
}

interface ReportProps extends Leads {
  index: number;
  report: LineReport;
  children: ReactNode;
}

function Report({ index, report: { decisions, note }, children, onLine, onPass }: ReportProps) {
  return (
    <div className="line-report">
      <h3>{children}</h3>
      <ul>
        {numbered(decisions).map(([key, decision]) => (
          <DecisionItem
            key={key}
            decision={decision}
            onLine={onLine}
            onPass={() => onPass(index, decision)}
          />
        ))}
        {(note || decisions.length === 0) && (
          <li className="note">
            <Prose text={note ?? "No pass reported a change."} />
          </li>
        )}
      </ul>
    </div>
  );
}
