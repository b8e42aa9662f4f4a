import { useEffect, useState, useSyncExternalStore } from "react";
import type { Column } from "../core/types/Column";
import { LevelSelect, SwitchButtons } from "../listing/controls";
import { ListingView } from "../listing/ListingView";
import { Choice } from "../shell/Choice";
import type { ViewProps } from "../views";
import { Console } from "./Console";
import { Registers } from "./Registers";
import { Run } from "./Run";
import { RunControls } from "./RunControls";
import { Stack } from "./Stack";
import type { RunViewState } from "./state";
import "../styles/run.css";

/** It outlives the view, so that a look at another view does not end it. */
const run = new Run();

type Pane = "console" | "registers" | "stack";

const PANES: [Pane, string][] = [
  ["console", "Console"],
  ["registers", "Registers"],
  ["stack", "Stack"],
];

export default function RunView(props: ViewProps<RunViewState>) {
  const { catalog, source, state, line, onState, onLine, onNextLine } = props;
  const { column } = state;
  const onColumn = (changed: Column) => onState({ column: changed });
  const snapshot = useSyncExternalStore(run.subscribe, () => run.snapshot);
  useEffect(() => run.load(source, column.level, column.switches), [source, column]);
  useEffect(() => () => run.stop(), []);
  const nextLine = snapshot.moment?.line ?? undefined;
  useEffect(() => {
    onNextLine(nextLine);
    return () => onNextLine(undefined);
  }, [nextLine, onNextLine]);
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
