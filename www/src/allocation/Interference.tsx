// The interference graph. Its nodes stand on a ring, in the order of their live ranges, so that
// none moves during a round and no edge hides another.

import type { ValueState } from "../core/types/ValueState";
import { Sheet } from "../graph/Sheet";
import { classes, numbered } from "../shell/text";
import { inFocus, type PartProps, paint, shortened, standingOf } from "./picture";

const CHARACTER = 7.2;
const LINE = 13;
const MOST_CHARACTERS = 14;
/** Of the ring's radius, for each node. */
const SPACE = 10.5;
const LEAST_RADIUS = 105;
const WIDENING = 1.3;
const KEY_HEIGHT = 16;

export function Interference({ fileName, ...part }: PartProps & { fileName: string }) {
  const { replay, values, picked, onPick } = part;
  const { nodes, edges } = replay.graph;
  const radius = Math.max(LEAST_RADIUS, nodes.length * SPACE);
  const longest = Math.max(...nodes.map((id) => values.get(id)?.name.length ?? 0), 4);
  const margin = (Math.min(longest, MOST_CHARACTERS) * CHARACTER) / 2 + 24;
  const centre = { x: radius * WIDENING + margin, y: radius + 40 };
  const placeOf = (id: number) => {
    const angle = (2 * Math.PI * nodes.indexOf(id)) / nodes.length;
    const x = centre.x + radius * WIDENING * Math.sin(angle);
    return { x: Math.round(x), y: Math.round(centre.y - radius * Math.cos(angle)) };
  };
  const focus = inFocus(part).map((id) => values.get(id)?.leader ?? id);
  const isAway = (id: number) => ["onStack", "candidate"].includes(values.get(id)?.standing ?? "");

  return (
    <Sheet
      label="Interference graph"
      fileName={fileName}
      width={2 * centre.x}
      height={2 * centre.y + KEY_HEIGHT}
    >
      <Key x={centre.x} y={2 * centre.y + KEY_HEIGHT / 2} />
      {edges.map((edge) => {
        const [one, other] = edge.ends;
        const [from, to] = [placeOf(one), placeOf(other)];
        const ends = { x1: from.x, y1: from.y, x2: to.x, y2: to.y };
        const isStressed = picked?.edge
          ? edge.ends.every((id) => focus.includes(id))
          : edge.ends.some((id) => focus.includes(id)) &&
            edge.ends.every((id) => focus.includes(id) || !isAway(id));
        return (
          <g
            key={String(edge.ends)}
            className={classes(
              "tie",
              edge.kind,
              isStressed ? "is-stressed" : edge.ends.some(isAway) && "is-away",
            )}
            onPointerUp={() => onPick({ edge })}
          >
            <title>{edge.cause.replaceAll("`", "")}</title>
            <line {...ends} />
            <line {...ends} className="grip" />
          </g>
        );
      })}
      {nodes.map((id) => {
        const value = values.get(id);
        if (!value) return null;
        // One that is merged into a fixed register stays where it is, if that is not drawn.
        const isAbsorbed = value.leader !== id && values.has(value.leader);
        const { x, y } = placeOf(isAbsorbed && nodes.includes(value.leader) ? value.leader : id);
        return (
          <g
            key={`${replay.round} ${id}`}
            className={classes(
              "bubble",
              standingOf(value),
              isAbsorbed && "is-absorbed",
              focus.includes(value.leader) && "is-stressed",
            )}
            style={paint(value.colour)}
            transform={`translate(${x} ${y})`}
            onPointerUp={() => onPick(id === picked?.value ? {} : { value: id })}
          >
            <Bubble value={value} />
          </g>
        );
      })}
    </Sheet>
  );
}

function Key({ x, y }: { x: number; y: number }) {
  return (
    <g className="graph-key" transform={`translate(${x - 135} ${y})`}>
      <path d="M0 -3h20" />
      <text x={25}>interfere</text>
      <path className="move" d="M86 -3h20" />
      <text x={111}>move</text>
      <g className="degree is-high" transform="translate(162 -3)">
        <circle r={6} />
      </g>
      <text x={173}>K or more neighbours</text>
    </g>
  );
}

const VERDICTS: Partial<Record<ValueState["standing"], string>> = {
  candidate: "spill?",
  spilled: "spilled",
};

function Bubble({ value }: { value: ValueState }) {
  const { id, leader, name, label, degree, colours, isFixed } = value;
  const names = (leader === id ? label : name)
    .split("&")
    .map((it) => shortened(it, MOST_CHARACTERS));
  const verdict = isFixed ? undefined : (value.register ?? VERDICTS[value.standing]);
  const longest = Math.max(...names.map((it) => it.length), (verdict?.length ?? 0) * 0.9);
  const width = Math.max(34, longest * CHARACTER + 14);
  const lines = names.length + (verdict ? 1 : 0);
  const height = Math.max(30, lines * LINE + 11);
  const baseline = (line: number) => (line - (lines - 1) / 2) * LINE + 4;
  return (
    <>
      <rect x={-width / 2} y={-height / 2} width={width} height={height} rx={isFixed ? 2 : 15} />
      {numbered(names).map(([line, text]) => (
        <text key={line} y={baseline(line)}>
          {text}
        </text>
      ))}
      {verdict && (
        <text className="verdict" y={baseline(names.length)}>
          {verdict}
        </text>
      )}
      {degree !== null && (
        <g
          className={classes("degree", degree >= colours && "is-high")}
          transform={`translate(${width / 2 - 2} ${1 - height / 2})`}
        >
          <circle r={8} />
          <text y={3.5}>{degree}</text>
        </g>
      )}
    </>
  );
}
