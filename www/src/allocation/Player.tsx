// The controls of the replay, and what its step says.

import { ChevronLeft, ChevronRight, Pause, Play } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import type { ColouringPhase } from "../core/types/ColouringPhase";
import { IconButton } from "../shell/IconButton";
import { Prose } from "../shell/Prose";
import { type PartProps, paint } from "./picture";

const PHASES: [ColouringPhase, string][] = [
  ["build", "Build"],
  ["simplify", "Simplify"],
  ["coalesce", "Coalesce"],
  ["freeze", "Freeze"],
  ["spill", "Spill"],
  ["select", "Select"],
  ["rewrite", "Rewrite"],
  ["done", "Done"],
];

const PLAY_MILLISECONDS = 1500;

interface Props extends PartProps {
  /** The one that was last asked for, which the replay may not have reached yet. */
  step: number;
  onStep(step: number): void;
}

export function Player({ replay, values, step, onStep }: Props) {
  const { phases, round, rounds } = replay;
  const last = phases.length - 1;
  const [wantsPlay, setWantsPlay] = useState(false);
  const isPlaying = wantsPlay && step < last;
  const advance = useEffectEvent(() => onStep(step + 1));
  useEffect(() => {
    if (!isPlaying) return;
    const timer = setInterval(advance, PLAY_MILLISECONDS);
    return () => clearInterval(timer);
  }, [isPlaying]);

  function go(wanted: number) {
    setWantsPlay(false);
    if (wanted >= 0 && wanted <= last) onStep(wanted);
  }

  function play() {
    if (step === last) onStep(0);
    setWantsPlay(!isPlaying);
  }

  return (
    <div className="player">
      <p className="shelf">
        <small>Registers</small>
        <span>
          {replay.palette.map((name, colour) => (
            <code key={name} className="chip coloured" style={paint(colour)}>
              {name}
            </code>
          ))}
        </span>
        <small>Stack</small>
        <span>
          {replay.stack.length === 0 && <small>empty</small>}
          {replay.stack.toReversed().map((id) => (
            <code key={id} className={`chip ${values.get(id)?.standing}`}>
              {values.get(id)?.label}
              {values.get(id)?.standing === "candidate" && "?"}
            </code>
          ))}
        </span>
      </p>
      <fieldset className="phases" aria-label="Go to the next step of a kind">
        {PHASES.map(([phase, title]) => {
          const later = phases.indexOf(phase, step + 1);
          const next = later < 0 ? phases.indexOf(phase) : later;
          return (
            <button
              key={phase}
              type="button"
              className={phase}
              title={next < 0 ? "This function needs no such step" : "Go to the next such step"}
              aria-current={phases[replay.step] === phase ? "step" : undefined}
              aria-disabled={next < 0}
              onClick={() => go(next)}
            >
              {title}
            </button>
          );
        })}
      </fieldset>
      <output className="sentence" aria-label="This step">
        <Prose text={replay.sentence} />
      </output>
      <div className="transport">
        <button
          type="button"
          className="pace"
          aria-label="Previous step"
          aria-disabled={step === 0}
          onClick={() => go(step - 1)}
        >
          <ChevronLeft />
        </button>
        <button
          type="button"
          className="primary"
          aria-disabled={step === last}
          onClick={() => go(step + 1)}
        >
          Next <ChevronRight />
        </button>
        <IconButton label={isPlaying ? "Pause" : "Play"} onClick={play}>
          {isPlaying ? <Pause /> : <Play />}
        </IconButton>
        <input
          type="range"
          aria-label="Step of the replay"
          max={last}
          value={step}
          onChange={(event) => go(event.target.valueAsNumber)}
        />
        <small>
          {replay.step} / {last} · round {round} of {rounds}
        </small>
      </div>
    </div>
  );
}
