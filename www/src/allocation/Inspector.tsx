// Says more about the row, the value or the edge that the reader has pointed at.

import { X } from "lucide-react";
import type { RangeRow } from "../core/types/RangeRow";
import { IconButton } from "../shell/IconButton";
import { Prose } from "../shell/Prose";
import { Scroller } from "../shell/Scroller";
import type { PartProps } from "./picture";

export function Inspector(part: PartProps) {
  const { picked, onPick } = part;
  const isEmpty = (picked?.row ?? picked?.value ?? picked?.edge) === undefined;
  return (
    <div className="range-details">
      <Scroller label="Details">
        {isEmpty ? (
          <p className="aside">
            Choose an instruction to see what is live there, or a value or an edge to see where it
            interferes.
          </p>
        ) : (
          <Details {...part} />
        )}
      </Scroller>
      {!isEmpty && (
        <IconButton label="Close details" onClick={() => onPick({})}>
          <X />
        </IconButton>
      )}
    </div>
  );
}

function Details({ replay: { rows, graph }, values, picked, onPick }: PartProps) {
  const value = values.get(picked?.value ?? -1);
  const labelOf = (id: number) => values.get(id)?.label;
  if (value) {
    const edges = graph.edges
      .filter(({ ends }) => ends.includes(value.leader))
      .sort((one, other) => one.row - other.row);
    if (edges.length === 0)
      return (
        <p>
          <code>{value.name}</code> has no edge to what is drawn.
        </p>
      );
    return edges.map((edge) => (
      <button
        key={String(edge.ends)}
        type="button"
        className="card"
        aria-pressed={picked?.edge?.cause === edge.cause}
        onClick={() => onPick({ value: value.id, edge })}
      >
        <span>
          <Prose text={edge.cause} />
        </span>
      </button>
    ));
  }
  if (picked?.edge) {
    const { ends, kind, cause } = picked.edge;
    return (
      <p>
        <b>
          <code>{labelOf(ends[0])}</code> and <code>{labelOf(ends[1])}</code>{" "}
          {kind === "move" ? "are joined by a move" : "interfere"}:
        </b>{" "}
        <Prose text={cause} />
      </p>
    );
  }
  const index = picked?.row ?? 0;
  const row = rows[index];
  if (!row) return null;
  const isBlock = row.kind !== "instruction";
  const first = isBlock ? rows.findLast((it, at) => at <= index && it.kind === "start") : row;
  const last = isBlock ? rows.find((it, at) => at >= index && it.kind === "end") : rows[index + 1];
  const names = (it?: RangeRow) => it?.live.map((id) => values.get(id)?.name).join(" ") || "none";
  return (
    <dl>
      <dt>{isBlock ? "Block" : "Instruction"}</dt>
      <dd>{row.text}</dd>
      <dt>Live-in</dt>
      <dd>{names(first)}</dd>
      <dt>Live-out</dt>
      <dd>{names(last)}</dd>
    </dl>
  );
}
