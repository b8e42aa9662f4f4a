// The call stack with each call's variables, then the globals and the heap, as one tree.

import type { CSSProperties } from "react";
import type { VariableRow } from "../core/types/VariableRow";
import { Scroller } from "../shell/Scroller";
import { Marked, Pickable, pickWithArrows } from "./Value";
import "../styles/variables.css";

interface Props {
  rows: VariableRow[];
  onFold(key: string, isOpen: boolean): void;
}

export function Variables({ rows, onFold }: Props) {
  return (
    <Scroller label="Variables" onKeyDown={pickWithArrows}>
      {rows.length === 0 && <p className="notice">No call is in progress.</p>}
      <ul className="variables">
        {rows.map((row) => (
          <li
            key={row.key}
            className={row.depth === 0 ? "heading" : "variable"}
            style={{ "--depth": Math.min(row.depth, 8) } as CSSProperties}
          >
            <Name row={row} onFold={onFold} />
            <Contents row={row} />
            <small className="type" title={row.typeName}>
              {row.typeName}
            </small>
            <small className="place">{row.place}</small>
          </li>
        ))}
      </ul>
    </Scroller>
  );
}

function Name({
  row: { key, name, path, isOpen },
  onFold,
}: { row: VariableRow } & Omit<Props, "rows">) {
  if (isOpen === null)
    return (
      <span className="label" title={path}>
        {name}
      </span>
    );
  return (
    <button
      type="button"
      className="label"
      title={path}
      aria-expanded={isOpen}
      onClick={() => onFold(key, !isOpen)}
    >
      {name}
    </button>
  );
}

function Contents({ row }: { row: VariableRow }) {
  const { path, value, target, memory, changed, isAvailable } = row;
  const text = isAvailable ? (
    <Marked changed={changed}>{target && !value.startsWith('"') ? `→ ${target}` : value}</Marked>
  ) : (
    <i>{value}</i>
  );
  return (
    <span className="contents" title={value}>
      {memory ? (
        <Pickable name={path} place={{ kind: "memory", address: memory[0], size: memory[1] }}>
          {text}
        </Pickable>
      ) : (
        text
      )}
    </span>
  );
}
