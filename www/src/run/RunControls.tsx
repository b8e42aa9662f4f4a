import { Play, RotateCcw, Square, StepBack, StepForward } from "lucide-react";
import { useEffect } from "react";
import { Prose } from "../shell/Prose";
import { counted } from "../shell/text";
import type { Run, RunSnapshot } from "./Run";

export function RunControls({ run, snapshot }: { run: Run; snapshot: RunSnapshot }) {
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      const action = { F7: run.stepBack, F8: run.step, F9: run.toggle }[event.key];
      if (!action) return;
      event.preventDefault();
      action.call(run);
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [run]);

  const { moment, isPlaying } = snapshot;
  // A disabled button would lose the keyboard's focus at the end of a run.
  return (
    <div className="bar run-controls">
      <fieldset aria-label="Run controls">
        <button
          type="button"
          className="primary"
          title="F9"
          aria-disabled={!run.canGoOn}
          onClick={() => run.toggle()}
        >
          {isPlaying ? <Square /> : <Play />} {isPlaying ? "Stop" : "Run"}
        </button>
        <button
          type="button"
          title="One instruction back (F7)"
          aria-disabled={!run.canGoBack}
          onClick={() => run.stepBack()}
        >
          <StepBack /> Back
        </button>
        <button
          type="button"
          title="One instruction (F8)"
          aria-disabled={!run.canGoOn}
          onClick={() => run.step()}
        >
          <StepForward /> Step
        </button>
        <button type="button" onClick={() => run.reset()}>
          <RotateCcw /> Reset
        </button>
      </fieldset>
      <output className={`state ${moment?.state.kind ?? "refused"}`}>
        <Prose text={describe(snapshot)} />
      </output>
      {moment && <span className="executed">{counted(moment.executed, "instruction")} run</span>}
    </div>
  );
}

function describe({ moment, refusal, isPlaying }: RunSnapshot): string {
  if (!moment) return refusal ? `Cannot run: ${refusal}` : "";
  const { state, line, inside, executed } = moment;
  const onLine = line === null ? "" : ` on line ${line}`;
  switch (state.kind) {
    case "exited":
      return `Exited with status ${state.status}`;
    case "faulted":
      return `Fault${onLine}: ${state.message}. Exit status ${state.status}`;
    case "waiting":
      return `Waiting for input${onLine}`;
    case "ready":
      if (isPlaying) return "Running…";
      if (inside) return `In \`${inside}\`, called${onLine || " from here"}`;
      return executed === 0 ? "At the start" : `Paused${onLine}`;
  }
}
