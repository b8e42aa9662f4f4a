import { Plus } from "lucide-react";
import { Group, Panel, Separator } from "react-resizable-panels";
import type { Column } from "../core/types/Column";
import { numbered } from "../shell/text";
import type { ViewProps } from "../views";
import { CompareColumn } from "./CompareColumn";
import { LineStrip } from "./LineStrip";
import type { CompareState } from "./state";

type Props = ViewProps<CompareState>;

const MOST_COLUMNS = 4;

export function CompareView({ catalog, build, state, line, onState, onLine }: Props) {
  const { columns } = state;
  const onColumns = (changed: Column[]) => onState({ columns: changed });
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
        <LineStrip build={build} line={line} />
      </Panel>
    </Group>
  );
}

export function AddColumn({
  catalog,
  state: { columns },
  onState,
}: Pick<Props, "catalog" | "state" | "onState">) {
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
      onClick={() => onState({ columns: [...columns, { ...last, level }] })}
    >
      <Plus /> Column
    </button>
  );
}
