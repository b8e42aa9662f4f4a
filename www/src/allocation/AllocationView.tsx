// One function's register allocation, replayed.

import { Play } from "lucide-react";
import { useCallback, useState } from "react";
import { askFull, type FullCore } from "../core/client";
import { useAnswer } from "../core/useAnswer";
import type { AllocationState } from "../passes/state";
import { NoSubject, SubjectBar, subjectColumn, useCursorFunction } from "../passes/subject";
import { Prose } from "../shell/Prose";
import type { ViewProps } from "../views";
import { Inspector } from "./Inspector";
import { Interference } from "./Interference";
import { Player } from "./Player";
import type { PartProps, Picked } from "./picture";
import { Ranges } from "./Ranges";
import "../styles/allocation.css";

export default function AllocationView(props: ViewProps<AllocationState>) {
  const { source, state, onState, onShow } = props;
  const { function: name, fixed } = state;
  // A link can hold any number.
  const step = state.step >>> 0;
  const { column, addFlags } = subjectColumn(props);
  const { level, flags } = column;
  const [pick, setPick] = useState<Picked & { of: unknown[] }>();
  // What was picked is part of one function in one compilation.
  const subject = [source, column, name];
  const picked = pick?.of.every((it, index) => it === subject[index]) ? pick : undefined;
  const around = picked?.value ?? picked?.edge?.ends[0] ?? null;
  const { answer, failure } = useAnswer(
    askFull,
    useCallback(
      async (core: FullCore) => ({
        sheet: await core.flagSheet(column),
        view: await core.stages.allocation(source, column, { function: name, step, fixed, around }),
      }),
      [source, column, name, step, fixed, around],
    ),
  );
  const view = failure ? undefined : (answer?.view ?? undefined);
  const onFunction = (chosen: string) => onState({ function: chosen, step: 0 });
  const onLine = useCursorFunction(props, view?.functions, onFunction);

  const replay = view?.outcome.kind === "replay" ? view.outcome : undefined;
  const part: PartProps | undefined = replay && {
    replay,
    values: new Map(replay.values.map((value) => [value.id, value])),
    picked: picked?.round === replay.round ? picked : undefined,
    onPick(chosen) {
      setPick({ ...chosen, round: replay.round, of: subject });
      const line = replay.rows[chosen.edge?.row ?? -1]?.line;
      if (line) onLine(line);
    },
  };
  return (
    <div className="allocation">
      <SubjectBar view={props} functions={view?.functions} onFunction={onFunction}>
        <label className="colours" title="How many general registers values may have (--regs=K)">
          K ={" "}
          <select
            aria-label="K, the number of registers"
            value={answer?.sheet.registers ?? ""}
            onChange={(event) =>
              addFlags(`--regs=${event.target.value}`).then(() => onState({ step: 0 }))
            }
          >
            {answer?.sheet.registerChoices.map((count) => (
              <option key={count}>{count}</option>
            ))}
            <option value="">all</option>
          </select>
        </label>
        <button
          type="button"
          className="switch"
          title="Show the registers that calls, arguments and some instructions demand"
          aria-pressed={fixed}
          onClick={() => onState({ fixed: !fixed })}
        >
          Fixed registers
        </button>
        <button
          type="button"
          className="bar-end"
          onClick={() =>
            onShow("run", {
              column: { ...props.views.run.column, level, flags, target: "x86", author: "toyc" },
            })
          }
        >
          <Play /> Run the result
        </button>
      </SubjectBar>
      {!view && (answer || failure) && <NoSubject failure={failure} />}
      {view?.outcome.kind === "nothing" && (
        <p className="notice">
          <Prose text={view.outcome.reason} />
        </p>
      )}
      {view?.outcome.kind === "off" && (
        <p className="notice">
          Register allocation is off, so each variable has a slot on the stack and there is no graph
          to colour.{" "}
          <button type="button" onClick={() => addFlags("-fregalloc")}>
            Switch it on
          </button>
        </p>
      )}
      {part && (
        <div className="allocation-body output">
          <div className="code-side">
            <Ranges {...part} line={props.line} onLine={onLine} />
            <Inspector {...part} />
          </div>
          <div className="graph-side">
            {part.replay.graph.limit && (
              <p className="limit">
                <Prose text={part.replay.graph.limit} />
              </p>
            )}
            <Interference {...part} fileName={`${view?.functions.followed}-interference`} />
            <Player
              {...part}
              step={Math.min(step, part.replay.phases.length - 1)}
              onStep={(step) => {
                setPick(undefined);
                onState({ step });
              }}
            />
          </div>
        </div>
      )}
    </div>
  );
}
