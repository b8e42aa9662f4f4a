// The rewrites behind a line in each column, or behind one instruction, in the compiler's words.

import { type ReactNode, useCallback, useState } from "react";
import type { Core } from "../core/client";
import type { Decision } from "../core/types/Decision";
import type { LineReport } from "../core/types/LineReport";
import { useAnswer } from "../core/useAnswer";
import type { Build } from "../core/useCompilation";
import { askAbout, titleOf } from "../listing/column";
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
      const trail =
        column && row !== undefined && (await core.session.reportRow(source, column, row));
      const reports: [number, LineReport][] =
        trail && picked !== undefined
          ? [[picked, trail]]
          : numbered(await core.session.reportLine(source, columns, line));
      return { line, columns, reports, isTrail: Boolean(trail) };
    },
    [build, line, picked, row],
  );
  const { answer, failure } = useAnswer(askAbout(build.source, build.columns), question);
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
            <Report
              key={`${index} ${answer.line}`}
              isOneOfSeveral={
                answer.reports.filter(([, { decisions }]) => decisions.length > 0).length > 1
              }
              index={index}
              report={report}
              {...leads}
            >
              <b>
                {column &&
                  (build.source.language === "assembly" && column.author === "toyc"
                    ? "Assembly"
                    : titleOf(column))}
              </b>{" "}
              {answer.isTrail ? origin : count}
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
  isOneOfSeveral: boolean;
  children: ReactNode;
}

/** More decisions than this get a row of their passes, from which to pick. */
const SHORT_TRAIL = 3;
const ALL = "all";

function Report({ index, report, isOneOfSeveral, children, onLine, onPass }: ReportProps) {
  const { decisions, note } = report;
  const passes =
    decisions.length > SHORT_TRAIL ? [...new Set(decisions.map(({ pass }) => pass)), ALL] : [];
  // A long trail starts folded where it would push another column's out of sight.
  const [chosen, setChosen] = useState<string>();
  const open = chosen ?? (isOneOfSeveral ? "" : ALL);
  const isShown = ({ pass }: Decision) => passes.length === 0 || open === ALL || open === pass;
  return (
    <div className="line-report">
      <h3>{children}</h3>
      <div>
        {passes.length > 0 && (
          <fieldset className="trail" aria-label="Passes with remarks">
            {passes.map((pass) => (
              <button
                key={pass}
                type="button"
                className="switch"
                aria-pressed={pass === open}
                onClick={() => setChosen(pass === open ? "" : pass)}
              >
                {pass === ALL ? `all ${decisions.length}` : pass}
              </button>
            ))}
          </fieldset>
        )}
        <ul>
          {numbered(decisions.filter(isShown)).map(([key, decision]) => (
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
    </div>
  );
}
