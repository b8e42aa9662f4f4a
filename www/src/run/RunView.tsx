import { useEffect, useState } from "react";
import type { Catalog } from "../core/types/Catalog";
import type { Column } from "../core/types/Column";
import { LevelSelect, SwitchButtons } from "../listing/controls";
import { ListingView } from "../listing/ListingView";
import { Choice } from "../shell/Choice";
import { Console } from "./Console";
import { Registers } from "./Registers";
import type { Run, RunSnapshot } from "./Run";
import { RunControls } from "./RunControls";
import { Stack } from "./Stack";

interface Props {
  catalog: Catalog;
  run: Run;
  snapshot: RunSnapshot;
  column: Column;
  line: number;
  onColumn(column: Column): void;
  onLine(line: number): void;
}

type Pane = "console" | "registers" | "stack";

const PANES: [Pane, string][] = [
  ["console", "Console"],
  ["registers", "Registers"],
  ["stack", "Stack"],
];

export function RunView({ catalog, run, snapshot, column, line, onColumn, onLine }: Props) {
  // Only a narrow view shows them one at a time.
  const [pane, setPane] = useState<Pane>("console");
  const { listing, moment } = snapshot;
  const isWaiting = moment?.state.kind === "waiting";
  useEffect(() => {
    if (isWaiting) setPane("console");
  }, [isWaiting]);
  return (
    <div className="run">
      <RunControls run={run} snapshot={snapshot} />
      {listing && moment && (
        <div className="machine output" data-pane={pane}>
          <section className="code" aria-label="Code">
            <div className="bar">
              <LevelSelect levels={catalog.levels} column={column} onChange={onColumn} />
              <SwitchButtons column={column} onChange={onColumn} />
            </div>
            <ListingView
              label="Running code"
              rows={listing.rows}
              line={line}
              next={moment.row ?? undefined}
              onLine={onLine}
            />
          </section>
          <Choice<Pane>
            label="Pane"
            className="tabs panes"
            options={PANES}
            value={pane}
            onChange={setPane}
          />
          <Registers processor={moment.processor} />
          <Stack frames={moment.stack} />
          <Console
            passages={moment.console}
            isWaiting={isWaiting}
            onInput={(text) => run.giveInput(text)}
          />
        </div>
      )}
    </div>
  );
}
