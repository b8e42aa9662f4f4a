// The buttons that move a run, and their keys.

import {
  ArrowUpFromDot,
  ChevronLeft,
  Play,
  RedoDot,
  Rewind,
  RotateCcw,
  Square,
  StepBack,
  StepForward,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Stride } from "../core/types/Stride";
import { Choice } from "../shell/Choice";
import type { Run } from "./Run";
import { useKeys } from "./useKeys";

interface Props {
  run: Run;
  isBusy: boolean;
  byLine: boolean;
  onByLine(byLine: boolean): void;
}

export function Controls({ run, isBusy, byLine, onByLine }: Props) {
  const step = byLine ? "line" : "instruction";
  const over = byLine ? "overLine" : "overInstruction";
  const toggle = () => (isBusy ? run.stop() : run.move("breakpoint"));
  const pair = (key: string, stride: Stride) => ({
    [key]: () => run.move(stride),
    [key.toUpperCase()]: () => run.move(stride, true),
  });
  useKeys({
    ...pair("s", step),
    ...pair("n", over),
    ...pair("o", "out"),
    ...pair("c", "breakpoint"),
    c: toggle,
    F7: () => run.move(step, true),
    F8: () => run.move(step),
    F9: toggle,
    l: () => onByLine(!byLine),
    r: () => run.reset(),
  });

  // A disabled button would lose the keyboard's focus at the end of a run.
  const forwards = (stride: Stride, title: string, content: ReactNode) => (
    <button
      type="button"
      title={title}
      aria-disabled={!run.canGoOn}
      onClick={() => run.move(stride)}
    >
      {content}
    </button>
  );
  const backwards = (stride: Stride, label: string, title: string, content: ReactNode) => (
    <button
      type="button"
      className="backwards"
      aria-label={label}
      title={title}
      aria-disabled={!run.canGoBack}
      onClick={() => run.move(stride, true)}
    >
      {content}
    </button>
  );
  return (
    <>
      <fieldset className="moves" aria-label="Run controls">
        <span className="pair">
          {backwards(
            "breakpoint",
            "Run back",
            "Back to a breakpoint or the start (Shift+C)",
            <Rewind />,
          )}
          <button
            type="button"
            className="primary"
            title="To a breakpoint or the end (F9 or C)"
            aria-disabled={!isBusy && !run.canGoOn}
            onClick={toggle}
          >
            {isBusy ? <Square /> : <Play />} {isBusy ? "Stop" : "Run"}
          </button>
        </span>
        <span className="pair">
          {backwards(
            step,
            "Back",
            `One ${step} back (F7 or Shift+S)`,
            <>
              <StepBack /> <span>Back</span>
            </>,
          )}
          {forwards(
            step,
            `One ${step} (F8 or S)`,
            <>
              <StepForward /> Step
            </>,
          )}
        </span>
        <span className="pair">
          {backwards(over, "Back over", `One ${step} back, over calls (Shift+N)`, <ChevronLeft />)}
          {forwards(
            over,
            `One ${step}, over calls (N)`,
            <>
              <RedoDot /> Over
            </>,
          )}
        </span>
        <span className="pair">
          {backwards("out", "Back out", "Back to this function's call (Shift+O)", <ChevronLeft />)}
          {forwards(
            "out",
            "Until this function has returned (O)",
            <>
              <ArrowUpFromDot /> Out
            </>,
          )}
        </span>
        <button
          type="button"
          className="icon"
          aria-label="Reset"
          title="Start again, with new input (R)"
          onClick={() => run.reset()}
        >
          <RotateCcw />
        </button>
      </fieldset>
      <Choice
        label="Step by"
        className="segmented"
        options={[
          ["instruction", "Instruction"],
          ["line", "Line"],
        ]}
        value={step}
        onChange={(chosen) => onByLine(chosen === "line")}
      />
    </>
  );
}
