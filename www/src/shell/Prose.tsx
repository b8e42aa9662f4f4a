import { numbered } from "./text";

/** A message in which backticks enclose code. */
export function Prose({ text }: { text: string }) {
  return numbered(text.split(/`([^`]+)`/)).map(([place, piece]) =>
    place % 2 === 0 ? piece : <code key={place}>{piece}</code>,
  );
}
