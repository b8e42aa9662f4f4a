// What Passes and Allocation share: each looks at one function in one of Compare's columns.

import { type ReactNode, useEffect, useEffectEvent, useRef } from "react";
import type { Column } from "../core/types/Column";
import type { Functions } from "../core/types/Functions";
import { columnAt, withFlags } from "../listing/column";
import { LevelSelect, SwitchButtons } from "../listing/controls";
import { FlagsMenu } from "../listing/FlagsMenu";
import type { ViewProps } from "../views";
import type { SubjectState } from "./state";
import "../styles/passes.css";

type Props = ViewProps<SubjectState>;

const FALLBACK = columnAt("O2");

export function subjectColumn({ views, state, onChange }: Props) {
  const { columns } = views.compare;
  const lastOwn = columns.findLastIndex(({ author }) => author === "toyc");
  const index = columns[state.column]?.author === "toyc" ? state.column : Math.max(lastOwn, 0);
  // Only toyc's own code has passes to show, even if every column is another compiler's.
  const shown = columns[index] ?? FALLBACK;
  const column = shown.author === "toyc" ? shown : FALLBACK;
  const setColumn = (changed: Column) =>
    onChange("compare", { columns: columns.with(index, changed) });
  const addFlags = (flags: string) => withFlags(column, flags).then(setColumn);
  return { column, setColumn, addFlags };
}

/**
 * Goes to the function that the reader puts the cursor in. It gives an `onLine` that does not do
 * that, since inlined code leads to the lines of other functions.
 */
export function useCursorFunction(
  { state, line, onLine }: Props,
  functions: Functions | undefined,
  onFunction: (name: string) => void,
) {
  const known = useRef(state.function ? line : undefined);
  const follow = useEffectEvent((line: number, { names, owners, followed }: Functions) => {
    const isOwn = known.current === line;
    known.current = line;
    const owner = names[owners[line] ?? -1];
    if (!isOwn && owner !== undefined && owner !== followed) onFunction(owner);
  });
  useEffect(() => functions && follow(line, functions), [line, functions]);
  return (chosen: number) => {
    known.current = chosen;
    onLine(chosen);
  };
}

interface BarProps {
  view: Props;
  functions: Functions | undefined;
  onFunction(name: string): void;
  children?: ReactNode;
}

export function SubjectBar({ view, functions, onFunction, children }: BarProps) {
  const { column, setColumn } = subjectColumn(view);
  return (
    <div className="bar subject-bar">
      {functions && (
        <select
          className="function"
          aria-label="Function"
          value={functions.followed}
          onChange={(event) => onFunction(event.target.value)}
        >
          {functions.names.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      )}
      <LevelSelect levels={view.catalog.levels} column={column} onChange={setColumn} />
      <FlagsMenu column={column} onChange={setColumn} />
      <SwitchButtons
        column={column}
        without={["bytes", "names", "directives"]}
        onChange={setColumn}
      />
      {children}
    </div>
  );
}

/** For when the compiler has answered with nothing, or failed to answer. */
export function NoSubject({ failure }: { failure: string | undefined }) {
  return (
    <p className="notice">
      {failure
        ? `The compiler failed to record this function (${failure}).`
        : "There is nothing to follow. This view needs a function in Toy, C or IR, and valid flags."}
    </p>
  );
}
