// What each level did with the selected line, in the compiler's own words.

import { useCallback } from "react";
import type { Core } from "../core/client";
import type { Column } from "../core/types/Column";
import type { Decision } from "../core/types/Decision";
import { useAnswer } from "../core/useAnswer";
import type { Build } from "../core/useCompilation";
import { TARGET_TITLES } from "../listing/controls";
import { hueClass } from "../listing/hue";
import { Prose } from "../shell/Prose";
import { Scroller } from "../shell/Scroller";
import { counted, numbered } from "../shell/text";

export function LineStrip({ build, line }: { build: Build; line: number }) {
  const question = useCallback(
    async (core: Core) => ({
      line,
      columns: build.columns,
      text: build.source.text.split("\n", line)[line - 1]?.trim(),
      reports: await core.reportLine(build.source, build.columns, line),
    }),
    [build, line],
  );
  const { answer, failure } = useAnswer(question);
  if (failure) return <p className="notice">The compiler failed to report on this line.</p>;
  if (!answer) return null;
  return (
    <section className="strip output" aria-label="Remarks">
      <h2>
        <span className={hueClass(answer.line)}>Line {answer.line}</span>
        <code>{answer.text}</code>
      </h2>
      <Scroller label="Remarks on this line">
        {numbered(answer.reports).map(([key, { instructions, decisions, note }]) => (
          <div className="report" key={key}>
            <h3>
              <b>{titleOf(answer.columns[key])}</b>{" "}
              {instructions ? counted(instructions, "instruction") : "no code"}
            </h3>
            <ul>
              {numbered(decisions).map(([key, decision]) => (
                <DecisionItem key={key} decision={decision} />
              ))}
              {(note || decisions.length === 0) && (
                <li className="note">{note ?? "No remarks."}</li>
              )}
            </ul>
          </div>
        ))}
      </Scroller>
    </section>
  );
}

function titleOf(column: Column | undefined) {
  return (
    column && `-${column.level} ${column.target === "x86" ? "" : TARGET_TITLES[column.target]}`
  );
}

function DecisionItem({
  decision: { pass, reason, refused, before, after },
}: {
  decision: Decision;
}) {
  return (
    <li className="decision">
      <p>
        <Prose text={reason} /> <span className="pass">{refused ? `${pass}: not done` : pass}</span>
      </p>
      <div className="change">
        {numbered(before).map(([key, code]) =>
          refused ? <span key={key}>{code}</span> : <del key={key}>{code}</del>,
        )}
        {numbered(after).map(([key, code]) => (
          <ins key={key}>{code}</ins>
        ))}
      </div>
    </li>
  );
}
