import type { CodeChange } from "../core/types/CodeChange";
import { numbered } from "../shell/text";

export const CHANGE_MARKS: Record<CodeChange, string> = {
  added: "+",
  removed: "−",
  rewritten: "~",
};

const KEYWORD = /(?<![\w.%&])(phi|goto|if|else|switch|return|call|load|store|select)(?![\w.'])/;
const NUMBER = /(?<![\w.%&'])(\$?-?\d[\w.]*)/;
const TYPE_OR_FLAG = /(: (?:[if]\d\w*|ptr)\b|\[[a-z][^\]]*\])/;

/** Splitting on this leaves plain text and each of these in turn. */
const COLOURED = new RegExp([KEYWORD, NUMBER, TYPE_OR_FLAG].map((it) => it.source).join("|"));
const CLASSES = [undefined, "token-keyword", "token-number", "token-comment"];

/** A line of IR or of assembly, for the page or for a drawing. */
export function CodeText({ text, Piece = "span" }: { text: string; Piece?: "span" | "tspan" }) {
  return numbered(text.split(COLOURED)).map(([place, piece]) =>
    place % CLASSES.length === 0 || !piece ? (
      piece
    ) : (
      <Piece key={place} className={CLASSES[place % CLASSES.length]}>
        {piece}
      </Piece>
    ),
  );
}
