// High addresses are at the top, so the stack grows downwards and old rows stay where they are.

import { Fragment, useLayoutEffect, useRef } from "react";
import type { Slot } from "../core/types/Slot";
import type { StackFrame } from "../core/types/StackFrame";
import { Scroller } from "../shell/Scroller";
import { classes, counted, numbered } from "../shell/text";
import { pickWithArrows, Value } from "./Value";

export function Stack({ frames }: { frames: StackFrame[] }) {
  const content = useRef<HTMLDivElement>(null);
  const innermost = frames.at(-1);
  const isDamaged = frames.some(({ slots }) => slots.some((slot) => slot.isOverwritten));
  const shape = `${innermost?.depth} ${innermost?.slots.length} ${isDamaged}`;
  useLayoutEffect(() => {
    const rows = content.current;
    if (!rows?.parentElement || !shape) return;
    const observer = new ResizeObserver(() => revealTop(rows));
    observer.observe(rows.parentElement);
    return () => observer.disconnect();
  }, [shape]);
  return (
    <Scroller label="Stack" onKeyDown={pickWithArrows}>
      <div ref={content}>
        {frames.length === 0 && <p className="notice">No call is in progress.</p>}
        {frames.map((frame) => (
          <Fragment key={frame.depth}>
            {frame.skipped > 0 && <p className="skipped">{counted(frame.skipped, "more frame")}</p>}
            <table className="frame">
              <caption>
                <b>{frame.function}</b> {frame.line !== null && <small>line {frame.line}</small>}
              </caption>
              <SlotRows slots={frame.slots} />
            </table>
          </Fragment>
        ))}
      </div>
    </Scroller>
  );
}

/** Scrolls only once the row of interest is out of sight, and then leaves room for more. */
function revealTop(rows: HTMLElement) {
  const pane = rows.parentElement;
  const wanted = [...rows.querySelectorAll(".is-overwritten")].at(-1) ?? rows.lastElementChild;
  if (!pane || !wanted) return;
  const { bottom } = wanted.getBoundingClientRect();
  const depth = bottom - pane.getBoundingClientRect().top;
  const isInSight = depth > 40 && depth <= pane.clientHeight;
  const top = Math.max(0, pane.scrollTop + (isInSight ? 0 : depth - 0.75 * pane.clientHeight));
  // Without this, rows would slide down when a frame below them goes.
  rows.style.minHeight = `${top + pane.clientHeight}px`;
  pane.scrollTop = top;
}

/** The stack machine's innermost call has its operands here as well. */
export function Operands({ frames }: { frames: StackFrame[] }) {
  const slots = frames.at(-1)?.slots.filter(({ role }) => role === "operand") ?? [];
  return (
    <Scroller label="Operand stack" onKeyDown={pickWithArrows}>
      {slots.length === 0 && <p className="notice">Empty</p>}
      <table className="frame">
        <SlotRows slots={slots} />
      </table>
    </Scroller>
  );
}

function SlotRows({ slots }: { slots: Slot[] }) {
  return (
    <tbody>
      {numbered(slots).map(([index, slot]) => (
        <SlotRow key={index} slot={slot} />
      ))}
    </tbody>
  );
}

function SlotRow({ slot }: { slot: Slot }) {
  const { name, role, value, pointers, inRedZone, isOverwritten } = slot;
  const address = slot.address?.toString(16);
  return (
    <tr className={classes(`role-${role}`, isOverwritten && "is-overwritten")}>
      <td className="address" title={address && `0x${address}`}>
        {address?.slice(-4)}
      </td>
      <th scope="row">
        <div>
          <span className="name" title={name}>
            {isOverwritten && <b title="Overwritten">×</b>}
            {name}
          </span>
          {pointers.map((pointer) => (
            <span
              key={pointer}
              className="pointer"
              title={pointer === "next" ? "The next instruction pops it" : `${pointer} points here`}
            >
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
      {value ? <Value name={name} cell={value} /> : <td />}
    </tr>
  );
}
