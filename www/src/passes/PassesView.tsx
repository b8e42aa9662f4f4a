// One function, step by step through the compiler.

import { ChevronLeft, ChevronRight } from "lucide-react";
import { useCallback, useEffect, useState } from "react";
import { askFull, type FullCore } from "../core/client";
import type { PassesView as Passes } from "../core/types/PassesView";
import type { PhiReason } from "../core/types/PhiReason";
import type { StepEntry } from "../core/types/StepEntry";
import { useAnswer } from "../core/useAnswer";
import { FigureView } from "../graph/FigureView";
import { Choice } from "../shell/Choice";
import { Prose } from "../shell/Prose";
import { Scroller } from "../shell/Scroller";
import { classes } from "../shell/text";
import type { ViewProps } from "../views";
import { StepCode } from "./StepCode";
import { StepList } from "./StepList";
import { StepNotes } from "./StepNotes";
import type { PassesState } from "./state";
import { NoSubject, SubjectBar, subjectColumn, useCursorFunction } from "./subject";

type Mode = PassesState["mode"];

export default function PassesView(props: ViewProps<PassesState>) {
  const { source, state, onState } = props;
  const { column, addFlags } = subjectColumn(props);
  const isExact = state.step.includes("/");
  const line = isExact ? 0 : props.line;
  const { answer, failure } = useAnswer(
    askFull,
    useCallback(
      async (core: FullCore) => {
        const question = { function: state.function, step: state.step, line };
        return { question, passes: await core.stages.passes(source, column, question) };
      },
      [source, column, state.function, state.step, line],
    ),
  );
  const passes = failure ? undefined : (answer?.passes ?? undefined);
  const current = passes?.steps[passes.current];
  // The name of a pass gives way to the run that it was found to mean, which then stays put.
  const found = !isExact && answer?.question.step === state.step ? current?.key : undefined;
  useEffect(() => {
    if (found) onState({ step: found });
  }, [found, onState]);

  const onFunction = (name: string) => onState({ function: name });
  const onLine = useCursorFunction(props, passes?.functions, onFunction);
  const [isUnfolded, setUnfolded] = useState(false);
  const bar = { view: props, functions: passes?.functions, onFunction };
  if (!passes || !current) {
    return (
      <>
        <SubjectBar {...bar} />
        {(answer || failure) && <NoSubject failure={failure} />}
      </>
    );
  }

  const { detail } = passes;
  const steps = passes.steps.filter(
    (it) => isUnfolded || it === current || it.effect !== "unchanged",
  );
  // A quick second key press comes before the answer to the first.
  const asked = steps.find((it) => it.key === state.step) ?? current;
  const neighbour = (distance: number) => steps[steps.indexOf(asked) + distance];
  const onStep = (step: string | undefined) => step && onState({ step });
  const modes: [Mode, string][] = [["diff", current.part === "Front end" ? "Text" : "Diff"]];
  if (detail.figure) modes.push(["graph", "Graph"]);
  if (detail.ssa?.tree) modes.push(["dominators", "Dominators"]);
  const offered = modes.map(([mode]) => mode);
  const mode = offered.includes(state.mode) ? state.mode : detail.figure ? "graph" : "diff";
  const arrow = (distance: number, name: string, Icon: typeof ChevronLeft) => (
    <button
      type="button"
      className="pace"
      aria-label={name}
      title={name}
      aria-disabled={!neighbour(distance)}
      onClick={() => onStep(neighbour(distance)?.key)}
    >
      <Icon />
    </button>
  );
  return (
    <div className="passes">
      <SubjectBar {...bar}>
        <span className="bar-end">
          {modes.length > 1 && (
            <Choice
              label="Show as"
              className="segmented"
              options={modes}
              value={mode}
              onChange={(mode) => onState({ mode })}
            />
          )}
        </span>
        <span className="pacing">
          {arrow(-1, "Previous step", ChevronLeft)}
          <select
            aria-label="Step"
            value={current.key}
            onChange={(event) => onStep(event.target.value)}
          >
            {steps.map(({ key, title, effect }) => (
              <option key={key} value={key}>
                {effect === "changed" ? title : `${title} (${effect})`}
              </option>
            ))}
          </select>
          {arrow(1, "Next step", ChevronRight)}
        </span>
      </SubjectBar>
      <div className="passes-body output">
        <StepList
          steps={steps}
          current={current}
          unchanged={passes.steps.filter((it) => it.effect === "unchanged").length}
          isUnfolded={isUnfolded}
          onUnfold={setUnfolded}
          onStep={onStep}
          onMove={(distance) => onStep(neighbour(distance)?.key)}
          onFlags={addFlags}
        />
        <Step
          passes={passes}
          entry={current}
          mode={mode}
          wantsFigure={state.mode !== "diff"}
          line={props.line}
          onLine={onLine}
          onStep={onStep}
          onFlags={addFlags}
          onReplay={() =>
            props.onShow("allocation", {
              column: state.column,
              function: passes.functions.followed,
              step: 0,
            })
          }
        />
      </div>
    </div>
  );
}

interface StepProps {
  passes: Passes;
  entry: StepEntry;
  mode: Mode;
  wantsFigure: boolean;
  line: number;
  onLine(line: number): void;
  onStep(key: string): void;
  onFlags(flags: string): void;
  onReplay(): void;
}

function Step({ passes, entry, mode, wantsFigure, line, onLine, onStep, ...props }: StepProps) {
  const { detail, functions } = passes;
  const { pass } = entry;
  const [phiTitle, setPhiTitle] = useState<string>();
  const phi = detail.ssa?.phis.find((it) => it.title === phiTitle);
  const figure = { diff: null, graph: detail.figure, dominators: detail.ssa?.tree }[mode];
  const isTree = entry.key.startsWith("tree/");
  const label =
    mode === "dominators" ? "Dominator tree" : isTree ? "Syntax tree" : "Control-flow graph";
  const stepName = mode === "dominators" ? mode : entry.key.replace("/", "-");
  return (
    <div className={classes("step-detail", (isTree || detail.tokens !== null) && "is-wide")}>
      <div className="step-code">
        {wantsFigure && detail.figureLimit && <p className="limit">{detail.figureLimit}</p>}
        {figure ? (
          <FigureView
            key={label}
            label={label}
            fileName={`${functions.followed}-${stepName}`}
            figure={figure}
            tags={tagsOf(phi)}
            line={line}
            onLine={onLine}
          />
        ) : (
          <StepCode detail={detail} line={line} onLine={onLine} />
        )}
      </div>
      <div className="step-notes">
        <Scroller key={entry.key} label="About this step">
          <h2>{entry.title}</h2>
          <p className="aside">
            <Prose text={detail.summary} />.
          </p>
          {detail.note && <p>{detail.note}</p>}
          {pass && (
            <p className="actions">
              <button type="button" title={pass.flag} onClick={() => props.onFlags(pass.flag)}>
                Switch {pass.isOn ? "off" : "on"} {pass.title !== entry.title && pass.title}
              </button>
              {entry.key.startsWith("regalloc/") && pass.isOn && (
                <button type="button" onClick={props.onReplay}>
                  Replay it
                </button>
              )}
              {!pass.isOn && (
                <button type="button" onClick={() => onStep("assembly/1")}>
                  See the assembly
                </button>
              )}
            </p>
          )}
          <StepNotes
            detail={detail}
            line={line}
            phi={phi}
            onLine={onLine}
            onPhi={(chosen) => {
              setPhiTitle(chosen === phi ? undefined : chosen.title);
              if (chosen.line !== null) onLine(chosen.line);
            }}
          />
          {detail.elsewhere && (
            <p className="aside elsewhere">
              In gcc: <code>{detail.elsewhere[0]}</code>. In LLVM:{" "}
              <code>{detail.elsewhere[1]}</code>.
            </p>
          )}
        </Scroller>
      </div>
    </div>
  );
}

function tagsOf(phi: PhiReason | undefined) {
  if (!phi) return new Map<number, string>();
  if (phi.from === phi.join) return new Map([[phi.from, "own frontier"]]);
  return new Map([
    [phi.from, "assigns"],
    [phi.join, "frontier"],
  ]);
}
