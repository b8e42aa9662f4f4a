// What one row of a listing means: in words on the left, and byte by byte on the right.

import { useCallback } from "react";
import { askFull, type FullCore } from "../core/client";
import type { Column } from "../core/types/Column";
import type { EncodingField } from "../core/types/EncodingField";
import type { Explanation } from "../core/types/Explanation";
import type { Source } from "../core/types/Source";
import { useAnswer } from "../core/useAnswer";
import { Prose } from "../shell/Prose";
import { Scroller } from "../shell/Scroller";
import { numbered } from "../shell/text";
import "../styles/instruction.css";

interface Props {
  source: Source;
  column: Column;
  /** Its index in the column's listing. */
  row: number;
}

export function InstructionPanel({ source, column, row }: Props) {
  const question = useCallback(
    (core: FullCore) => core.session.explainRow(source, column, row),
    [source, column, row],
  );
  const { answer, failure } = useAnswer(askFull, question);
  if (failure) return <p className="notice">The compiler failed to explain this row.</p>;
  if (answer === undefined) return null;
  if (answer === null) return <p className="notice">There is nothing to say about this row.</p>;
  return (
    <Scroller label="Explanation">
      <div className="explanation">
        <Meaning {...answer} />
        {answer.encoding.length > 0 && <Encoding fields={answer.encoding} />}
      </div>
    </Scroller>
  );
}

function Meaning({ title, summary, effects, operands, notes }: Explanation) {
  return (
    <div className="meaning">
      <p className="summary">
        <b>{title}.</b> <Prose text={summary} />
      </p>
      {effects.length > 0 && (
        <p className="effects">
          {numbered(effects).map(([key, effect]) => (
            <code key={key}>{effect}</code>
          ))}
        </p>
      )}
      {operands.length > 0 && (
        <table aria-label="Operands">
          <tbody>
            {numbered(operands).map(([key, { text, role, meaning }]) => (
              <tr key={key}>
                <th scope="row">
                  <code>{text}</code>
                </th>
                <td>
                  <Prose text={meaning} /> <small>({role})</small>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      <ul>
        {notes.map((note) => (
          <li key={note}>
            <Prose text={note} />
          </li>
        ))}
      </ul>
    </div>
  );
}

function Encoding({ fields }: { fields: EncodingField[] }) {
  return (
    <table className="encoding" aria-label="Encoding">
      <tbody>
        {numbered(fields).map(([key, { bytes, name, meaning, parts }]) => (
          <tr key={key}>
            <td>
              <code className="field-bytes">{bytes}</code>
            </td>
            <th scope="row">{name}</th>
            <td>
              {(parts.length === 0 || name === "Opcode") && <Prose text={meaning} />}
              {parts.length > 0 && (
                <ul className="bit-groups">
                  {numbered(parts).map(([key, part]) => (
                    <li key={key}>
                      <small>{part.name}</small> <samp>{part.bits}</samp>{" "}
                      <Prose text={part.meaning} />
                    </li>
                  ))}
                </ul>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
