// The steps of one function, with a switch on each pass.

import { ChevronDown, ChevronRight } from "lucide-react";
import { Fragment, type KeyboardEvent, useEffect, useRef } from "react";
import type { StepEntry } from "../core/types/StepEntry";
import { classes, counted } from "../shell/text";

interface Props {
  /** Those that are not folded away. */
  steps: StepEntry[];
  current: StepEntry;
  /** How many changed nothing. */
  unchanged: number;
  isUnfolded: boolean;
  onUnfold(isUnfolded: boolean): void;
  onStep(key: string): void;
  onMove(distance: number): void;
  onFlags(flags: string): void;
}

const EFFECTS = { changed: "", refused: "refused", unchanged: "–", off: "off" };

export function StepList(props: Props) {
  const { steps, current, unchanged, isUnfolded } = props;
  const list = useRef<HTMLElement>(null);
  useEffect(() => {
    const button = list.current?.querySelector<HTMLElement>(`[value="${current.key}"]`);
    button?.scrollIntoView({ block: "nearest" });
    if (list.current?.querySelector("button[value]:focus")) button?.focus();
  }, [current.key]);

  function onKeyDown(event: KeyboardEvent) {
    const distance = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (distance === undefined) return;
    event.preventDefault();
    props.onMove(distance);
  }

  return (
    <nav className="steps" aria-label="Steps" ref={list}>
      <div className="scroller">
        {steps.map(({ key, title, part, effect, pass, instructions }, index) => (
          <Fragment key={key}>
            {part !== steps[index - 1]?.part && <h2>{part}</h2>}
            <div className={classes("step-entry", effect, key === current.key && "is-current")}>
              {pass?.title === title && (
                <input
                  type="checkbox"
                  aria-label={`Run ${title}`}
                  title={`Switch ${pass.isOn ? "off" : "on"} every run of it (${pass.flag})`}
                  tabIndex={key === current.key ? 0 : -1}
                  checked={pass.isOn}
                  onChange={() => props.onFlags(pass.flag)}
                />
              )}
              <button
                type="button"
                value={key}
                aria-current={key === current.key ? "step" : undefined}
                tabIndex={key === current.key ? 0 : -1}
                title={
                  instructions === null
                    ? title
                    : `${title}: leaves ${counted(instructions, "instruction")}`
                }
                onClick={() => props.onStep(key)}
                onKeyDown={onKeyDown}
              >
                <span>{title}</span> <small>{instructions ?? EFFECTS[effect]}</small>
              </button>
            </div>
          </Fragment>
        ))}
      </div>
      {unchanged > 0 && (
        <button
          type="button"
          className="fold"
          aria-expanded={isUnfolded}
          onClick={() => props.onUnfold(!isUnfolded)}
        >
          {isUnfolded ? <ChevronDown /> : <ChevronRight />} {counted(unchanged, "run")} changed
          nothing
        </button>
      )}
    </nav>
  );
}
