// Rows as plain text, for the clipboard.

import type { Row } from "../core/types/Row";

export const codeOf = ({ result, text, operands }: Row) =>
  `${result ?? ""}${text} ${operands ?? ""}`.trim();

const MARKS = { added: "+", removed: "-", same: " " };
const COMMENT_COLUMN = 44;

/** Bytes and names become comments, so that x86-64 with its directives still assembles. */
export function listingText(rows: Row[]): string {
  const isDiff = rows.some(({ change }) => change);
  const lines = rows.map((row) => {
    const isFlush = row.kind === "heading" || row.kind === "label";
    const code = isFlush ? row.text : `    ${codeOf(row)}`;
    const comment = [row.bytes, row.names].filter(Boolean).join("  ");
    const line = comment ? `${code.padEnd(COMMENT_COLUMN)} # ${comment}` : code;
    return `${isDiff ? MARKS[row.change ?? "same"] : ""}${line}\n`;
  });
  return lines.join("");
}
