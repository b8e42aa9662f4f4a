// High addresses are at the top, so the stack grows downwards and old rows stay where they are.

import { Fragment } from "react";
import type { Slot } from "../core/types/Slot";
import type { StackFrame } from "../core/types/StackFrame";
import { Scroller } from "../shell/Scroller";
import { counted } from "../shell/text";
import { Value } from "./Value";

export function Stack({ frames }: { frames: StackFrame[] }) {
  return (
    <div className="pane stack">
      <h2 className="bar">
        Stack <small>grows downwards</small>
      </h2>
      <Scroller label="Stack" end={frames.at(-1)?.slots.at(-1)?.address}>
        {frames.length === 0 && <p className="notice">No call is in progress.</p>}
        {frames.map((frame) => (
          <Fragment key={frame.depth}>
            {frame.skipped > 0 && <p className="skipped">{counted(frame.skipped, "more frame")}</p>}
            <table className="frame">
              <caption>
                <b>{frame.function}</b> {frame.line !== null && <small>line {frame.line}</small>}
              </caption>
              <tbody>
                {frame.slots.map((slot) => (
                  <SlotRow key={slot.address} slot={slot} />
                ))}
              </tbody>
            </table>
          </Fragment>
        ))}
      </Scroller>
    </div>
  );
}

function SlotRow({ slot: { address, name, role, value, pointers, inRedZone } }: { slot: Slot }) {
  return (
    <tr className={`role-${role}`}>
      <td className="address" title={address}>
        {address.slice(-4)}
      </td>
      <th scope="row">
        <div>
          <span className="name" title={name}>
            {name}
          </span>
          {pointers.map((pointer) => (
            <span key={pointer} className="pointer" title={`${pointer} points here`}>
              {pointer}
            </span>
          ))}
          {inRedZone && (
            <small title="Below rsp, where a function that calls no other may keep 128 bytes">
              red zone
            </small>
          )}
        </div>
      </th>
      {value ? <Value cell={value} /> : <td />}
    </tr>
  );
}
