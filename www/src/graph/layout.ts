// Where a figure's boxes and arrows go. dagre places the rooms of its shape in ranks; an arrow then
// runs straight through each rank that it crosses, and bends only in the gaps between them.

import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from "@dagrejs/dagre";
import type { Figure } from "../core/types/Figure";
import type { Shape } from "../core/types/Shape";

/** In the style sheet's font. */
export const CHARACTER = 7.2;
export const ROW = 17;
export const TITLE = 20;
/** For a row's line number and its mark. */
export const GUTTER = 32;
const PADDING = 8;
const MARGIN = 12;
const LOOP_REACH = 22;
/** An arrow runs straight for this far at either end, for its label and its head. */
const STUB = 9;
const PORT_GAP = 44;

export interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

/** The strip that the boxes of one rank lie in. */
interface Band {
  top: number;
  bottom: number;
}

interface Plan {
  width: number;
  height: number;
  rooms: Map<number, Box & { band: Band }>;
  /** For each edge, where it crosses the bands between its ends, from the top down. */
  crossings: Map<string, (Band & { x: number })[]>;
}

interface Arrow {
  path: string;
  /** Where it ends, as a transform for a head that points down. */
  head: string;
  /** It goes up, or round to its own box. */
  goesBack: boolean;
  /** Near its start. */
  label: { x: number; y: number; side: "start" | "end" };
}

export const heightOf = (rows: number) => TITLE + rows * ROW + (rows > 0 ? 3 : 0);

export function plan(shape: Shape): Plan {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  const gaps = shape.isTree ? { nodesep: 8, ranksep: 24 } : { nodesep: 20, ranksep: 40 };
  graph.setGraph({ ...gaps, edgesep: 14, marginx: MARGIN, marginy: MARGIN });
  const loops = new Set(shape.edges.filter(([from, to]) => from === to).map(([id]) => id));
  const reach = (id: number) => (loops.has(id) ? LOOP_REACH + 6 : 0);
  // Names that look like numbers would be sorted, and the order of the shape is what keeps it steady.
  const name = (id: number) => `n${id}`;
  for (const { id, columns, rows } of shape.rooms) {
    const width = columns * CHARACTER + PADDING + (shape.isTree ? PADDING : GUTTER);
    graph.setNode(name(id), { width: width + reach(id), height: heightOf(rows) });
  }
  const edges = shape.edges.filter(([from, to]) => from !== to);
  for (const [from, to] of edges) graph.setEdge(name(from), name(to), {});
  layout(graph, { disableOptimalOrderHeuristic: shape.isTree });

  const bands = new Map<number, Band>();
  const rooms: Plan["rooms"] = new Map();
  const nodes = shape.rooms.map(({ id }) => ({ id, x: 0, y: 0, ...graph.node(name(id)) }));
  for (const { y, height } of nodes.toSorted((one, other) => one.height - other.height)) {
    bands.set(y, { top: y - height / 2, bottom: y + height / 2 });
  }
  for (const { id, x, y, width, height } of nodes) {
    const band = bands.get(y) ?? { top: y, bottom: y };
    rooms.set(id, { left: x - width / 2, top: band.top, width: width - reach(id), height, band });
  }
  const crossings: Plan["crossings"] = new Map();
  for (const [from, to] of edges) {
    const points = graph.edge(name(from), name(to)).points?.slice(1, -1) ?? [];
    const inBands = points.flatMap(({ x, y }) => {
      const band = bands.get(y);
      return band ? [{ ...band, x }] : [];
    });
    inBands.sort((one, other) => one.top - other.top);
    crossings.set(String([from, to]), inBands);
  }
  const { width = 0, height = 0 } = graph.graph();
  return { width, height, rooms, crossings };
}

/** An arrow for each edge of the figure, whose boxes may be shorter than their rooms. */
export function arrows({ rooms, crossings }: Plan, figure: Figure): (Arrow | undefined)[] {
  const heights = new Map(figure.nodes.map(({ id, rows }) => [id, heightOf(rows.length)]));
  const routes = figure.edges.map(({ ends }) => {
    const [from, to] = ends.map((id) => {
      const room = rooms.get(id);
      return room && { ...room, id, bottom: room.top + (heights.get(id) ?? 0) };
    });
    if (!from || !to) return undefined;
    const goesBack = to.top <= from.top;
    const [upper, lower] = goesBack ? [to, from] : [from, to];
    const through = crossings.get(String(ends)) ?? [];
    // Where it heads from each of its ends. Of two between the same boxes, the way back is outside.
    const outward = goesBack ? Math.sign(middle(lower) - middle(upper) || -1) : 0;
    const overlap = (Math.max(upper.left, lower.left) + Math.min(right(upper), right(lower))) / 2;
    const down = (through[0]?.x ?? overlap) + outward;
    const up = (through.at(-1)?.x ?? overlap) + outward;
    return { upper, lower, through, goesBack, down, up };
  });
  const between = routes
    .filter((route) => route !== undefined)
    .filter((it) => it.upper.id !== it.lower.id);

  return routes.map((route) => {
    if (!route) return undefined;
    const { upper, lower, through, goesBack } = route;
    if (upper.id === lower.id) return loop(upper, upper.bottom);
    const leaving = between.filter((it) => it.upper.id === upper.id).map((it) => it.down);
    const arriving = between.filter((it) => it.lower.id === lower.id).map((it) => it.up);
    if (figure.shape.isTree) {
      const path = `M${middle(upper)} ${upper.bottom}V${upper.band.bottom}L${middle(lower)} ${lower.top}`;
      return { path, head: "", goesBack, label: { x: 0, y: 0, side: "start" } };
    }
    const [start, end] = [port(upper, leaving, route.down), port(lower, arriving, route.up)];
    const stretches = [
      { x: start, top: upper.bottom, bottom: upper.band.bottom + STUB },
      ...through,
      { x: end, top: lower.top - STUB, bottom: lower.top },
    ];
    const [x, y, box] = goesBack ? [end, lower.top - 4, lower] : [start, upper.bottom + 11, upper];
    const side = x > middle(box) ? "start" : "end";
    return {
      path: curve(stretches),
      head: goesBack
        ? `translate(${start} ${upper.bottom}) rotate(180)`
        : `translate(${end} ${lower.top})`,
      goesBack,
      label: { x: x + (side === "start" ? 6 : -6), y, side },
    };
  });
}

const right = (box: Box) => box.left + box.width;
const middle = (box: Box) => box.left + box.width / 2;

/** The edges of one side keep the order of where they head, and each gets as near to that as it can. */
function port(box: Box, headings: number[], heading: number) {
  const gap = Math.min(PORT_GAP, box.width / (headings.length + 1));
  const place = headings.filter((other) => other < heading).length;
  const sorted = headings.toSorted((one, other) => one - other);
  const least = sorted.slice(0, place + 1).reduce((last, x) => Math.max(last + gap, x), box.left);
  return Math.min(least, right(box) - gap * (headings.length - place));
}

/** Upright stretches, joined by bends. */
function curve(stretches: (Band & { x: number })[]) {
  const pieces = stretches.map(({ x, top, bottom }, index) => {
    const above = stretches[index - 1];
    if (!above) return `M${x} ${top}V${bottom}`;
    const halfway = (above.bottom + top) / 2;
    return `C${above.x} ${halfway} ${x} ${halfway} ${x} ${top}V${bottom}`;
  });
  return pieces.join("");
}

/** From the last row of a box round to its title. */
function loop(box: Box, bottom: number): Arrow {
  const [x, from, to] = [right(box), bottom - 11, box.top + TITLE / 2];
  const turn = Math.min(10, (from - to) / 2);
  const far = x + LOOP_REACH;
  const path = `M${x} ${from}H${far - turn}Q${far} ${from} ${far} ${from - turn}V${to + turn}Q${far} ${to} ${far - turn} ${to}H${x}`;
  const head = `translate(${x} ${to}) rotate(90)`;
  return { path, head, goesBack: true, label: { x: x + 3, y: from + 12, side: "start" } };
}
