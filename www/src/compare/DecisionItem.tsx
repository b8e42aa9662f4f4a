import { ChevronRight } from "lucide-react";
import type { Decision } from "../core/types/Decision";
import { Prose } from "../shell/Prose";
import { classes, numbered } from "../shell/text";

interface Props {
  decision: Decision;
  onLine?(line: number): void;
  /** Shows the pass at work. */
  onPass?(): void;
}

/** One rewrite or refusal: its reason, its pass, and the code before and after. */
export function DecisionItem({ decision, onLine, onPass }: Props) {
  const { pass, reason, refused } = decision;
  const label = refused ? `${pass}: not done` : pass;
  const className = classes("pass", refused && "is-refused");
  return (
    <li className="decision">
      <p>
        <Prose text={reason} onLine={onLine} />{" "}
        {onPass ? (
          <button
            type="button"
            className={className}
            title="See this pass at work"
            onClick={onPass}
          >
            {label} <ChevronRight />
          </button>
        ) : (
          <span className={className}>{label}</span>
        )}
      </p>
      <DecisionCode decision={decision} />
    </li>
  );
}

export function DecisionCode({ decision: { refused, before, after } }: { decision: Decision }) {
  return (
    <span className="change">
      {numbered(before).map(([key, code]) =>
        refused ? <span key={key}>{code}</span> : <del key={key}>{code}</del>,
      )}
      {numbered(after).map(([key, code]) => (
        <ins key={key}>{code}</ins>
      ))}
    </span>
  );
}
