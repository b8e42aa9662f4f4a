// Where the run is, why it stopped there, and what the next instruction will do.

import { Eye, History, X } from "lucide-react";
import type { Moment } from "../core/types/Moment";
import type { Watchpoint } from "../core/types/Watchpoint";
import { Prose } from "../shell/Prose";
import { classes } from "../shell/text";
import type { Run, RunSnapshot } from "./Run";

interface Props {
  run: Run;
  snapshot: RunSnapshot;
  watches: Watchpoint[];
  onUnwatch(watch: Watchpoint): void;
}

export function Story({ run, snapshot, watches, onUnwatch }: Props) {
  const { command, progress } = snapshot;
  const moment = command ? undefined : snapshot.moment;
  const clue = moment?.clue;
  return (
    <section className="story" aria-label="What is happening">
      <div className="headline">
        <output className={classes("state", snapshot.moment?.state.kind ?? "refused")}>
          <Prose text={describe(snapshot)} />
        </output>
        {command && progress !== undefined && <progress aria-label="Progress" value={progress} />}
        {moment && (
          <span className="reason">
            <Prose text={[moment.reason, idleNote(moment)].filter(Boolean).join(" ")} />
          </span>
        )}
        {watches.map((watch) => (
          <button
            key={`${watch.address} ${watch.size}`}
            type="button"
            className="watch"
            aria-label={`Stop watching ${watch.name}`}
            onClick={() => onUnwatch(watch)}
          >
            <Eye /> {watch.name} <X />
          </button>
        ))}
      </div>
      {clue && (
        <p className="clue">
          <span>
            <Prose text={clue.text} />
          </span>
          <button type="button" title="G" onClick={() => run.obey(clue.command)}>
            <History /> Go to the write
          </button>
        </p>
      )}
      {moment && <Details moment={moment} />}
    </section>
  );
}

function Details({ moment: { state, next } }: { moment: Moment }) {
  if (state.kind === "returned") {
    return state.outcome.arrays.map(([name, contents]) => (
      <p key={name} className="afterwards">
        <code>
          {name} = {contents}
        </code>
      </p>
    ));
  }
  return (
    next && (
      <p className="next">
        <span>
          <Prose text={next.summary} />
        </span>
        {next.steps.map((step) => (
          <span key={step} className="step">
            <Prose text={step} />
          </span>
        ))}
      </p>
    )
  );
}

function idleNote({ idleLines }: Moment) {
  if (idleLines.length === 0) return "";
  return `No code is on line ${idleLines.join(" or ")}, so a breakpoint there cannot stop.`;
}

function describe({ moment, refusal, command, progress }: RunSnapshot): string {
  if (!moment) return refusal ? `Cannot run: ${refusal}` : "";
  if (command?.kind === "goTo") return `Going to step ${command.step.toLocaleString("en")}…`;
  if (command) return progress === undefined ? "Running…" : "Searching the past…";
  const { state, line, inside, executed } = moment;
  const onLine = line === null ? "" : ` on line ${line}`;
  switch (state.kind) {
    case "exited":
      return `Exited with status ${state.status}`;
    case "returned":
      return `Returned ${state.outcome.result ?? ""}`.trim();
    case "faulted":
      return `Fault${onLine}: ${state.message}. Exit status ${state.status}`;
    case "waiting":
      return `Waiting for input${onLine}`;
    case "ready":
      if (inside) return `In \`${inside}\`, called${onLine || " from here"}`;
      return executed === 0 ? "At the start" : `Paused${onLine}`;
  }
}
