// A report's blocks, in the same elements as in its HTML file, so that one style sheet serves both.

// biome-ignore-all lint/a11y/noNoninteractiveTabindex: Safari scrolls by keyboard only what has focus.

import { Fragment, memo } from "react";
import type { ReportBlock } from "../core/types/ReportBlock";
import type { ReportItem } from "../core/types/ReportItem";
import { Prose } from "../shell/Prose";
import { numbered } from "../shell/text";

export const Blocks = memo(({ blocks }: { blocks: ReportBlock[] }) =>
  numbered(blocks).map(([key, block]) => <Block key={key} block={block} />),
);

function Block({ block }: { block: ReportBlock }) {
  switch (block.kind) {
    case "heading": {
      const Heading = `h${block.depth}` as "h1";
      return (
        <Heading>
          <Prose text={block.text} />
        </Heading>
      );
    }
    case "paragraph":
      return (
        <p>
          <Prose text={block.text} />
        </p>
      );
    case "list":
      return <List items={block.items} />;
    case "table":
      return <Table head={block.head} rows={block.rows} />;
    case "chart":
      return (
        <figure>
          <figcaption>{block.title}</figcaption>
          {block.bars.map(({ label, percent, value }) => (
            <Fragment key={label}>
              <span>{label}</span>
              <div>
                <i style={{ width: `${percent}%` }} />
              </div>
              <span>{value}</span>
            </Fragment>
          ))}
        </figure>
      );
    case "code":
      return <pre tabIndex={0}>{block.text}</pre>;
    case "commented":
      return (
        <div className="commented">
          <pre tabIndex={0}>{block.code}</pre>
          <div>
            <Blocks blocks={block.comments} />
          </div>
        </div>
      );
  }
}

function List({ items }: { items: ReportItem[] }) {
  return (
    <ul>
      {numbered(items).map(([key, { lead, text, aside, items }]) => (
        <li key={key}>
          {lead && <b>{lead} </b>}
          <Prose text={text} />
          {aside && (
            <small>
              <Prose text={aside} />
            </small>
          )}
          {items.length > 0 && <List items={items} />}
        </li>
      ))}
    </ul>
  );
}

function Table({ head, rows }: { head: string[]; rows: string[][] }) {
  return (
    <div className="wide" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {head.map((title) => (
              <th key={title}>{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {numbered(rows).map(([key, [title = "", ...cells]]) => (
            <tr key={key}>
              <th scope="row">
                <Prose text={title} />
              </th>
              {numbered(cells).map(([key, cell]) => (
                <td key={key}>
                  <Prose text={cell} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
