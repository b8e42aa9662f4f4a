// The Run view. What defines a run is in the view's state, so that a link can reopen it.

import { useEffect, useMemo, useRef, useState, useSyncExternalStore } from "react";
import { useRecording } from "../assembly/recordings";
import type { Column } from "../core/types/Column";
import { hasLevel, isCompiled } from "../listing/column";
import { LevelSelect, SwitchButtons, TargetSelect } from "../listing/controls";
import { FlagsMenu } from "../listing/FlagsMenu";
import type { ViewProps } from "../views";
import { Code } from "./Code";
import { Controls } from "./Controls";
import { Entry } from "./Entry";
import { Inspector } from "./Inspector";
import { type Data, type Pane, Panes } from "./Panes";
import { checked, toggled } from "./plan";
import { FORMATS, LANES } from "./Registers";
import { Run } from "./Run";
import { Story } from "./Story";
import { Selecting, type Selection } from "./selection";
import type { RunPlan, RunViewState } from "./state";
import { Timeline } from "./Timeline";
import { useKeys } from "./useKeys";
import "../styles/run.css";
import "../styles/machine.css";

const ENGINES = { x86: "x86-64", bytecode: "Stack machine" };

/** It outlives the view, so that a look at another view does not end it. */
const run = new Run();

export default function RunView(props: ViewProps<RunViewState>) {
  const { catalog, source, build, state, line, onState, onLine, onNextLine } = props;
  const { column } = state;
  const snapshot = useSyncExternalStore(run.subscribe, () => run.snapshot);
  const { opening, code, moment, command } = snapshot;
  const [pane, setPane] = useState<Pane>("console");
  const [data, setData] = useState<Data>("variables");
  const [folds, setFolds] = useState<Record<string, boolean>>({});
  const [memory, setMemory] = useState("");
  const [selected, select] = useState<Selection>();
  const [plan, onPlan] = usePlan(state.plan, onState);

  const focus = {
    format: FORMATS.find((format) => format === state.format) ?? "auto",
    lane: LANES.find((lane) => lane === state.lane) ?? null,
    selected: selected?.place ?? null,
    memory,
    folds: Object.entries(folds),
  };
  const filled = useRecording(column, source);
  useEffect(() => {
    if (filled)
      run.load({ documentKey: build.documentKey, source, column: filled, plan, focus, onPlan });
  });
  useEffect(() => () => run.leave(), []);

  const nextLine = moment?.line ?? undefined;
  useEffect(() => {
    onNextLine(nextLine);
    return () => onNextLine(undefined);
  }, [nextLine, onNextLine]);
  const isWaiting = moment?.state.kind === "waiting";
  useEffect(() => {
    if (isWaiting) setPane("console");
  }, [isWaiting]);

  function toggleRow(row: number) {
    const address = code?.addresses[row];
    const ofLine = code?.listing.rows[row]?.line ?? 0;
    if (typeof address !== "number") return;
    const isForLine = moment?.breakpointRows.includes(row) && !plan.addresses.includes(address);
    if (isForLine) onPlan({ lines: toggled(plan.lines, ofLine) });
    else onPlan({ addresses: toggled(plan.addresses, address) });
  }

  const place = selected?.place.kind === "memory" ? selected.place : undefined;
  const watch = plan.watches.find((it) => it.address === place?.address && it.size === place.size);
  function toggleWatch() {
    if (!selected || !place) return;
    const { address, size } = place;
    onPlan({ watches: toggled(plan.watches, watch ?? { name: selected.name, address, size }) });
  }
  function findLastWrite() {
    if (!selected) return;
    run.obey({
      kind: "lastWrite",
      place: selected.place,
      name: `\`${selected.name}\``,
      before: null,
    });
  }
  function showMemory(address: number | null | undefined) {
    if (typeof address !== "number") return;
    setMemory(`0x${address.toString(16)}`);
    setData("memory");
    setPane("data");
  }
  const toggleLine = () => onPlan({ lines: toggled(plan.lines, line) });
  useKeys({
    b: toggleLine,
    F2: toggleLine,
    w: findLastWrite,
    W: toggleWatch,
    m: () => showMemory(moment?.closeUp?.target ?? place?.address),
    g: () => moment?.clue && run.obey(moment.clue.command),
    Escape: selected && (() => select(undefined)),
  });

  const columnProps = { column, onChange: (changed: Column) => onState({ column: changed }) };
  return (
    <Selecting value={{ selected, select }}>
      <div className="run">
        <div className="bar run-controls">
          <Controls
            run={run}
            isBusy={command !== undefined}
            byLine={state.byLine}
            onByLine={(byLine) => onState({ byLine })}
          />
          {opening && <Entry opening={opening} plan={plan} onPlan={onPlan} />}
        </div>
        <div className="bar run-recipe">
          {hasLevel(column, source) && <LevelSelect levels={catalog.levels} {...columnProps} />}
          <TargetSelect label="Engine" source={source} titles={ENGINES} {...columnProps} />
          {isCompiled(column, source) && <FlagsMenu {...columnProps} />}
          {moment && <Timeline run={run} moment={moment} />}
        </div>
        {code && moment && (
          <Panes
            {...{ run, moment, state, pane, memory, onState }}
            data={data}
            onData={setData}
            onFold={(key, isOpen) => setFolds({ ...folds, [key]: isOpen })}
            onPane={setPane}
            onMemory={setMemory}
          >
            <section className="code" aria-label="Code">
              <div className="bar">
                <h2>Code</h2>
                {moment.processor && (
                  <SwitchButtons
                    without={isCompiled(column, source) ? [] : ["names"]}
                    {...columnProps}
                  />
                )}
              </div>
              <Code
                code={code}
                moment={moment}
                line={line}
                onLine={onLine}
                onBreakpoint={toggleRow}
              />
            </section>
          </Panes>
        )}
        {moment && selected && (
          <Inspector
            selected={selected}
            closeUp={moment.closeUp}
            isWatched={watch !== undefined}
            onLastWrite={findLastWrite}
            onWatch={toggleWatch}
            onMemory={showMemory}
            onClose={() => select(undefined)}
          />
        )}
        <Story
          run={run}
          snapshot={snapshot}
          watches={plan.watches}
          onUnwatch={(watched) => onPlan({ watches: toggled(plan.watches, watched) })}
        />
      </div>
    </Selecting>
  );
}

/** Several changes between two renderings all count. */
function usePlan(given: RunPlan, onState: (changes: Partial<RunViewState>) => void) {
  const plan = useMemo(() => checked(given), [given]);
  const latest = useRef(plan);
  useEffect(() => {
    latest.current = plan;
  }, [plan]);
  function onPlan(changes: Partial<RunPlan>) {
    latest.current = { ...latest.current, ...changes };
    onState({ plan: latest.current });
  }
  return [plan, onPlan] as const;
}
