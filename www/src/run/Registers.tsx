import type { Format } from "../core/types/Format";
import type { Lane } from "../core/types/Lane";
import type { Processor } from "../core/types/Processor";
import type { Vector } from "../core/types/Vector";
import { Scroller } from "../shell/Scroller";
import { classes, numbered } from "../shell/text";
import { Marked, Pickable, pickWithArrows, Value } from "./Value";

export const FORMATS: Format[] = ["auto", "hex", "signed", "unsigned"];
export const LANES: Lane[] = ["i8", "i16", "i32", "i64", "f32", "f64"];

interface OptionProps {
  label: string;
  options: string[];
  value: string;
  onChange(value: string): void;
}

export function OptionSelect({ label, options, value, onChange }: OptionProps) {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.target.value)}>
      {options.map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
}

interface Props {
  processor: Processor;
  lane: string;
  onLane(lane: string): void;
}

export function Registers({ processor: { registers, vectors, flags, next }, lane, onLane }: Props) {
  return (
    <Scroller label="Registers" onKeyDown={pickWithArrows}>
      <ul className="status-flags" aria-label="Flags">
        {flags.map(({ name, title, set, changed, place }) => (
          <li key={name} title={`The ${title} flag`} className={classes(set && "is-set")}>
            <Pickable name={name} place={place}>
              <Marked changed={changed}>
                {name} <b>{Number(set)}</b>
              </Marked>
            </Pickable>
          </li>
        ))}
      </ul>
      <table className={classes("general", vectors.length > 0 && "is-tight")}>
        <tbody>
          {registers.map(({ name, value, holds }) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              <Value name={name} cell={value} holds={holds} />
            </tr>
          ))}
          <tr>
            <th scope="row">rip</th>
            <td className="value">
              <div>
                <span>{next[0]}</span> <span className="note">{next[1]}</span>
              </div>
            </td>
          </tr>
        </tbody>
      </table>
      {vectors.length > 0 && (
        <div className="vectors">
          <div className="lane-choice">
            <small>Lanes, lowest first</small>
            <OptionSelect
              label="Lanes"
              options={["auto", ...LANES]}
              value={lane}
              onChange={onLane}
            />
          </div>
          <table>
            <tbody>
              {vectors.map((vector) => (
                <VectorRow key={vector.name} vector={vector} />
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Scroller>
  );
}

function VectorRow({ vector: { name, number, lane, lanes, holds } }: { vector: Vector }) {
  return (
    <tr>
      <th scope="row">
        {name} <small className="lane-type">{lane}</small>
      </th>
      <td className="value">
        <Pickable name={name} place={{ kind: "vector", number }} className={`lanes ${lane}`}>
          {numbered(lanes).map(([index, [text, changed]]) => (
            <span key={index} title={text}>
              <Marked changed={changed}>{text}</Marked>{" "}
            </span>
          ))}
          {holds.length > 0 && <span className="note holds">{holds.join(", ")}</span>}
        </Pickable>
      </td>
    </tr>
  );
}
