// A flow graph or a tree.

import { useMemo } from "react";
import type { CodeRow } from "../core/types/CodeRow";
import type { Figure } from "../core/types/Figure";
import type { FigureNode } from "../core/types/FigureNode";
import { hueClass } from "../listing/hue";
import { CHANGE_MARKS, CodeText } from "../passes/CodeText";
import { classes, numbered } from "../shell/text";
import { arrows, type Box, GUTTER, heightOf, plan, ROW, TITLE } from "./layout";
import { Sheet } from "./Sheet";

interface Props extends Linked {
  label: string;
  fileName: string;
  figure: Figure;
  /** Nodes to point out, each with a word or two on why. */
  tags: Map<number, string>;
}

interface Linked {
  line: number;
  onLine(line: number): void;
}

export function FigureView({ label, fileName, figure, tags, ...linked }: Props) {
  const shape = JSON.stringify(figure.shape);
  const planned = useMemo(() => plan(JSON.parse(shape)), [shape]);
  const paths = useMemo(() => arrows(planned, figure), [planned, figure]);
  const { isTree } = figure.shape;
  return (
    <Sheet
      label={label}
      fileName={fileName}
      width={planned.width}
      height={planned.height}
      reveal={String([linked.line, ...tags])}
    >
      {/* The arrows of a new shape fade in while the boxes move. */}
      <g className="arrows" key={shape}>
        {figure.edges.map((edge, index) => {
          const arrow = paths[index];
          const kind = edge.change ?? (arrow?.goesBack ? "back" : "plain");
          return (
            arrow && (
              <g key={String(edge.ends)} className={`arrow ${kind}`}>
                <path d={arrow.path} />
                {!isTree && <polygon points="0,0 -4,-8 4,-8" transform={arrow.head} />}
                {edge.label && (
                  <text x={arrow.label.x} y={arrow.label.y} textAnchor={arrow.label.side}>
                    {edge.label}
                  </text>
                )}
              </g>
            )
          );
        })}
      </g>
      {figure.nodes.map((node) => {
        const room = planned.rooms.get(node.id);
        const Node = isTree ? TreeNode : Block;
        const tag = tags.get(node.id);
        return (
          room && (
            <g
              key={node.id}
              className={classes("box", node.change, tag !== undefined && "is-tagged")}
              data-reveal={tag}
              transform={`translate(${room.left} ${room.top})`}
            >
              <Node
                node={node}
                tag={tag}
                box={{ ...room, height: heightOf(node.rows.length) }}
                {...linked}
              />
            </g>
          )
        );
      })}
    </Sheet>
  );
}

interface NodeProps extends Linked {
  node: FigureNode;
  box: Box;
  tag: string | undefined;
}

function Block({ node, tag, box: { width, height }, ...linked }: NodeProps) {
  const [label, ...predecessors] = node.title.split(" ");
  return (
    <>
      <rect className="face" width={width} height={height} rx={5} />
      <path
        className="band"
        d={`M0 ${TITLE}V5Q0 0 5 0H${width - 5}Q${width} 0 ${width} 5V${TITLE}Z`}
      />
      <text className="title" x={8} y={14}>
        {label} <tspan className="aside">{tag ?? node.change ?? predecessors.join(" ")}</tspan>
      </text>
      {numbered(node.rows).map(([index, row]) => (
        <BlockRow key={index} row={row} top={TITLE + index * ROW} width={width} {...linked} />
      ))}
      <rect className="outline" width={width} height={height} rx={5} />
    </>
  );
}

function BlockRow({
  row,
  top,
  width,
  line,
  onLine,
}: Linked & { row: CodeRow; top: number; width: number }) {
  const isSelected = row.line === line;
  return (
    <g
      className={classes(
        "box-row",
        row.change,
        row.line !== null && hueClass(row.line),
        isSelected && "is-selected",
      )}
      data-reveal={isSelected || undefined}
      transform={`translate(0 ${top})`}
      onPointerUp={() => row.line !== null && onLine(row.line)}
    >
      <rect className="wash" width={width} height={ROW} />
      {row.line !== null && <rect className="stripe" width={3.5} height={ROW} />}
      <text className="line-number" x={GUTTER - 13} y={12}>
        {row.line}
      </text>
      <text className="mark" x={GUTTER - 10} y={12.5}>
        {row.change && CHANGE_MARKS[row.change]}
      </text>
      <text className="code" x={GUTTER} y={12.5}>
        <CodeText text={row.text} Piece="tspan" />
      </text>
    </g>
  );
}

function TreeNode({ node, box: { width, height }, line, onLine }: NodeProps) {
  const isSelected = node.line === line;
  return (
    <g
      className={classes(
        "tree-node",
        node.line !== null && hueClass(node.line),
        isSelected && "is-selected",
      )}
      data-reveal={isSelected || undefined}
      onPointerUp={() => node.line !== null && onLine(node.line)}
    >
      <rect className="face" width={width} height={height} rx={6} />
      <text className="title" x={width / 2} y={14}>
        {node.title}
      </text>
      <text className="under" x={width / 2} y={TITLE + 12}>
        {node.rows[0]?.text}
      </text>
      <rect className="outline" width={width} height={height} rx={6} />
    </g>
  );
}
