import type { Processor } from "../core/types/Processor";
import { Scroller } from "../shell/Scroller";
import { classes } from "../shell/text";
import { Value } from "./Value";

export function Registers({ processor: { registers, flags } }: { processor: Processor }) {
  return (
    <div className="pane registers">
      <h2 className="bar">Registers</h2>
      <Scroller label="Registers">
        <table>
          <tbody>
            {registers.map(({ name, value }) => (
              <tr key={name}>
                <th scope="row">{name}</th>
                <Value cell={value} />
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
      <ul className="flags" aria-label="Flags">
        {flags.map(({ name, title, set, changed }) => (
          <li
            key={name}
            title={`The ${title} flag`}
            className={classes(set && "is-set", changed && "is-changed")}
          >
            {name} <b>{Number(set)}</b>
          </li>
        ))}
      </ul>
    </div>
  );
}
