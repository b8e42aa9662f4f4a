import { Plus } from "lucide-react";
import { Group, Panel, Separator } from "react-resizable-panels";
import type { Column } from "../core/types/Column";
import { numbered } from "../shell/text";
import type { ViewProps } from "../views";
import { CompareColumn } from "./CompareColumn";
import { Details } from "./Details";
import { useSelection } from "./selection";
import { type CompareState, MOST_COLUMNS } from "./state";

type Props = ViewProps<CompareState>;

export function CompareView({
  catalog,
  build,
  state,
  line,
  onState,
  onLine,
  onOpen,
  onShow,
}: Props) {
  const { columns } = state;
  const [selection, select] = useSelection(build, line);
  const onColumns = (changed: Column[]) => onState({ columns: changed });
  return (
    <Group orientation="vertical">
      <Panel minSize={120}>
        <div className="columns">
          {numbered(columns).map(([index, column]) => (
            <CompareColumn
              key={index}
              index={index}
              catalog={catalog}
              column={column}
              build={build}
              line={line}
              selected={selection?.column === index ? selection.index : undefined}
              onLine={onLine}
              onSelect={(row) => select(index, row)}
              onChange={(changed) => onColumns(columns.with(index, changed))}
              onOpen={onOpen}
              onRun={() => onShow("run", { column })}
              onClose={
                columns.length > 1 ? () => onColumns(columns.toSpliced(index, 1)) : undefined
              }
            />
          ))}
        </div>
      </Panel>
      <Separator className="separator" aria-label="Resize the remarks" />
      <Panel defaultSize="33%" minSize={36}>
        <Details
          build={build}
          line={line}
          selection={selection}
          onDeselect={() => select(0, undefined)}
          onLine={onLine}
          onPass={(column, { name, function: owner }) =>
            onShow("passes", { column, function: owner, step: name })
          }
        />
      </Panel>
    </Group>
  );
}

export function AddColumn({
  catalog: { levels },
  state: { columns },
  onState,
}: Pick<Props, "catalog" | "state" | "onState">) {
  const last = columns.at(-1);
  if (!last || columns.length >= MOST_COLUMNS) return null;
  const unused = levels.filter((level) => columns.every((column) => column.level !== level));
  const higher = unused.find((level) => levels.indexOf(level) > levels.indexOf(last.level));
  const level = higher ?? unused[0] ?? last.level;
  return (
    <button
      type="button"
      className="quiet"
      title="Add a column"
      onClick={() => onState({ columns: [...columns, { ...last, level }] })}
    >
      <Plus /> <span className="wide-only">Column</span>
    </button>
  );
}
