import { Plus } from "lucide-react";
import { Group, Panel, Separator } from "react-resizable-panels";
import type { Catalog } from "../core/types/Catalog";
import type { Column } from "../core/types/Column";
import type { Build } from "../core/useCompilation";
import { numbered } from "../shell/text";
import { CompareColumn } from "./CompareColumn";
import { LineStrip } from "./LineStrip";

interface Props {
  catalog: Catalog;
  columns: Column[];
  build: Build | undefined;
  line: number;
  onColumns(columns: Column[]): void;
  onLine(line: number): void;
}

const MOST_COLUMNS = 4;

export function CompareView({ catalog, columns, build, line, onColumns, onLine }: Props) {
  return (
    <Group orientation="vertical">
      <Panel minSize={120}>
        <div className="columns">
          {numbered(columns).map(([index, column]) => (
            <CompareColumn
              key={index}
              number={index + 1}
              catalog={catalog}
              column={column}
              build={build}
              line={line}
              onLine={onLine}
              onChange={(changed) => onColumns(columns.with(index, changed))}
              onClose={
                columns.length > 1 ? () => onColumns(columns.toSpliced(index, 1)) : undefined
              }
            />
          ))}
        </div>
      </Panel>
      <Separator className="separator" aria-label="Resize the remarks" />
      <Panel defaultSize="27%" minSize={36}>
        {build && <LineStrip build={build} line={line} />}
      </Panel>
    </Group>
  );
}

export function AddColumn({
  catalog,
  columns,
  onColumns,
}: Pick<Props, "catalog" | "columns" | "onColumns">) {
  const last = columns.at(-1);
  if (!last || columns.length >= MOST_COLUMNS) return null;
  const unused = catalog.levels.filter((level) =>
    columns.every((column) => column.level !== level),
  );
  const rank = (level: Column["level"]) => catalog.levels.indexOf(level);
  const level = unused.find((level) => rank(level) > rank(last.level)) ?? unused[0] ?? last.level;
  return (
    <button
      type="button"
      className="quiet"
      onClick={() => onColumns([...columns, { ...last, level }])}
    >
      <Plus /> Column
    </button>
  );
}
