// A step as text: tokens, a tree, or code with what the step removed and added.

import { useMemo } from "react";
import type { StepDetail } from "../core/types/StepDetail";
import { RowList } from "../listing/RowList";
import { classes, numbered } from "../shell/text";
import { CHANGE_MARKS, CodeText } from "./CodeText";

interface Props {
  detail: StepDetail;
  line: number;
  onLine(line: number): void;
}

export function StepCode({ detail: { tokens, rows }, ...linked }: Props) {
  const firstChange = useMemo(() => ({ index: rows.findIndex((row) => row.change) }), [rows]);
  if (tokens) {
    return (
      <RowList
        key="tokens"
        label="Tokens"
        rows={tokens}
        rowHeight={44}
        classOf={() => "stage-row"}
        {...linked}
      >
        {(row) => (
          <>
            <span className="line">{row.line}</span>
            {numbered(row.tokens).map(([place, [kind, spelling]]) => (
              <span key={place} className="lexeme">
                <span className={`token-${kind}`}>{spelling}</span> <small>{kind}</small>
              </span>
            ))}
          </>
        )}
      </RowList>
    );
  }
  return (
    <RowList
      label="Code after this step"
      rows={rows}
      reveal={firstChange}
      classOf={(row) => classes("stage-row", row.kind, row.change)}
      {...linked}
    >
      {(row) => (
        <>
          <span className="line">{row.line}</span>
          <span className="mark">{row.change && CHANGE_MARKS[row.change]}</span>
          <span className="text">
            {row.kind === "instruction" ? <CodeText text={row.text} /> : row.text}
          </span>
        </>
      )}
    </RowList>
  );
}
