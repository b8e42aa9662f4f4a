// The autopsy of the program, to read, copy or download.

import { Download } from "lucide-react";
import { useCallback, useMemo, useState } from "react";
import { askFull, type FullCore } from "../core/client";
import type { Level } from "../core/types/Level";
import type { ReportFormat } from "../core/types/ReportFormat";
import { useAnswer } from "../core/useAnswer";
import { CopyButton } from "../shell/CopyButton";
import { download } from "../shell/download";
import { Prose } from "../shell/Prose";
import { Scroller } from "../shell/Scroller";
import type { ViewProps } from "../views";
import { Blocks } from "./Blocks";
import type { ReportState } from "./state";
import "../../../compiler-core/src/explain/autopsy/report.css";
import "../styles/report.css";

const FORMATS: [ReportFormat, string, string][] = [
  ["md", "Markdown", "text/markdown"],
  ["html", "HTML", "text/html"],
  ["json", "JSON", "application/json"],
];

/** Drawing all of a long program's report at once would hold up the tab. */
const BLOCKS_AT_A_TIME = 400;

export default function ReportView({ catalog, source, state, onState }: ViewProps<ReportState>) {
  const { call, input, worksheet } = state;
  const request = useMemo(() => {
    // A link can carry anything as a level.
    const levels = catalog.levels.filter((level) => state.levels.includes(level));
    return { levels, call, worksheet };
  }, [catalog, state.levels, call, worksheet]);
  const question = useCallback(
    (core: FullCore) => core.reportPage(source, request, input),
    [source, request, input],
  );
  const { answer, failure } = useAnswer(askFull, question);
  const [shown, setShown] = useState(BLOCKS_AT_A_TIME);
  const blocks = useMemo(() => answer?.blocks.slice(0, shown), [answer, shown]);
  const text = async (format: ReportFormat) =>
    (await askFull((core) => core.reportText(source, request, input, format))) ?? "";

  function toggle(level: Level) {
    const others = request.levels.filter((other) => other !== level);
    const isOn = others.length < request.levels.length;
    if (others.length > 0 || !isOn) onState({ levels: isOn ? others : [...others, level] });
  }

  return (
    <div className="report-view">
      <div className="bar">
        <fieldset aria-label="Levels">
          {catalog.levels.map((level) => (
            <button
              key={level}
              type="button"
              className="switch"
              aria-pressed={request.levels.includes(level)}
              onClick={() => toggle(level)}
            >
              -{level}
            </button>
          ))}
        </fieldset>
        <button
          type="button"
          className="switch"
          title="Leave the explanations blank, for a student to fill in"
          aria-pressed={worksheet}
          onClick={() => onState({ worksheet: !worksheet })}
        >
          Worksheet
        </button>
        <fieldset className="take-away" aria-label="Download">
          <CopyButton label="Copy as Markdown" className="icon" text={() => text("md")} />
          {FORMATS.map(([format, title, type]) => (
            <button
              key={format}
              type="button"
              className="quiet"
              onClick={async () => download(`main-autopsy.${format}`, await text(format), type)}
            >
              <Download /> {title}
            </button>
          ))}
        </fieldset>
      </div>
      <div className="bar">
        <label>
          Run
          <input
            value={call}
            placeholder="main, or a call: f([1, 2], 2)"
            spellCheck={false}
            autoCapitalize="off"
            onChange={(event) => onState({ call: event.target.value })}
          />
        </label>
        <label>
          Input
          <textarea
            rows={1}
            value={input}
            placeholder="none"
            spellCheck={false}
            onChange={(event) => onState({ input: event.target.value })}
          />
        </label>
      </div>
      <p className="refusal" role="status">
        {failure ? (
          "The compiler failed to write the report."
        ) : (
          <Prose text={answer?.problem ?? ""} />
        )}
      </p>
      {!answer && !failure && <p className="notice is-late">Running the program at each level…</p>}
      <Scroller label="Report">
        <article className="autopsy">
          {blocks && <Blocks blocks={blocks} />}
          {answer && answer.blocks.length > shown && (
            <button type="button" onClick={() => setShown(2 * shown)}>
              Show more of the report
            </button>
          )}
        </article>
      </Scroller>
    </div>
  );
}
