import { numbered } from "./text";

interface Props {
  text: string;
  /** If given, each "line 7" in the text leads there. */
  onLine?(line: number): void;
}

/** A message in which backticks enclose code. */
export function Prose({ text, onLine }: Props) {
  return numbered(text.split(/(`[^`]+`|\bline \d+|\B-O\w\b)/)).map(([place, piece]) => {
    if (place % 2 === 0) return piece;
    if (piece.startsWith("`")) return <code key={place}>{piece.slice(1, -1)}</code>;
    if (piece.startsWith("-"))
      return (
        <span key={place} className="unbroken">
          {piece}
        </span>
      );
    if (!onLine) return piece;
    const line = Number(piece.slice("line ".length));
    return (
      <button key={place} type="button" className="link" onClick={() => onLine(line)}>
        {piece}
      </button>
    );
  });
}
