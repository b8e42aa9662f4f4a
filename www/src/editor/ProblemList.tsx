import { CircleX, TriangleAlert } from "lucide-react";
import type { Place } from "../core/types/Place";
import type { Problem } from "../core/types/Problem";
import { Prose } from "../shell/Prose";
import { numbered } from "../shell/text";

interface Props {
  problems: Problem[];
  onSelect(place: Place): void;
}

export function ProblemList({ problems, onSelect }: Props) {
  if (problems.length === 0) return null;
  return (
    <ul className="problems" aria-label="Problems">
      {numbered(problems).map(([key, { isError, message, place, related, help }]) => (
        <li key={key}>
          <button
            type="button"
            className={isError ? "is-error" : "is-warning"}
            onClick={() => onSelect(place)}
          >
            {isError ? <CircleX aria-label="Error" /> : <TriangleAlert aria-label="Warning" />}
            <span>
              <b>Line {place.line}</b> <Prose text={message} />
              {place.label && <Detail text={place.label} />}
              {numbered(related).map(([key, { line, label }]) => (
                <Detail key={key} text={`line ${line}: ${label}`} />
              ))}
              {help && <Detail text={help} />}
            </span>
          </button>
        </li>
      ))}
    </ul>
  );
}

function Detail({ text }: { text: string }) {
  return (
    <small>
      <Prose text={text} />
    </small>
  );
}
