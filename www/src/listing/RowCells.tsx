import { memo } from "react";
import type { Row } from "../core/types/Row";
import { classes, numbered } from "../shell/text";

/** Splitting on this leaves the numbers at the odd places. */
const NUMBER = /((?<![\w.%])\$?-?\d[\w.]*)/;

/** A narrow listing leaves out the second half. */
const PARTS = { prologue: ["pro", "logue"], body: ["body", ""], epilogue: ["epi", "logue"] };

/** It takes the row's fields one by one, so that a row which an edit left alone is not redrawn. */
export const RowCells = memo(Cells);

function Cells({ opensPart, ...row }: Row & { opensPart: boolean }) {
  const mark = row.change && (
    <span className="mark" role="img" aria-label={row.change}>
      {row.change === "added" ? "+" : "−"}
    </span>
  );
  if (row.kind === "heading")
    return (
      <span className="text">
        {mark}
        {row.text}
      </span>
    );
  return (
    <>
      <span className="part">
        {mark}
        {!mark && opensPart && row.part && (
          <>
            {PARTS[row.part][0]}
            <span className="rest">{PARTS[row.part][1]}</span>
          </>
        )}
      </span>
      <span className="line">{row.line}</span>
      {row.kind === "instruction" && <span className="bytes">{row.bytes}</span>}
      <span className="text">
        {row.operands === null ? (
          row.text
        ) : (
          <>
            {row.result}
            <span className={classes("mnemonic", !row.result && "is-aligned")}>{row.text} </span>
            {numbered(row.operands.split(NUMBER)).map(([place, piece]) =>
              place % 2 === 0 ? (
                piece
              ) : (
                <span key={place} className="token-number">
                  {piece}
                </span>
              ),
            )}
          </>
        )}
      </span>
      {row.names && <span className="names">{row.names}</span>}
    </>
  );
}
