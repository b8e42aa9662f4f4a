// A column's flags, as text and as a switch for each pass and option.

import { SlidersHorizontal } from "lucide-react";
import { useCallback, useState } from "react";
import { ask, type Core } from "../core/client";
import type { Column } from "../core/types/Column";
import type { Toggle } from "../core/types/Toggle";
import { useAnswer } from "../core/useAnswer";
import { Menu } from "../shell/Menu";
import { Prose } from "../shell/Prose";
import { classes } from "../shell/text";
import { withFlags } from "./column";

interface Props {
  column: Column;
  onChange(column: Column): void;
}

export function FlagsMenu(props: Props) {
  const { flags } = props.column;
  const label = (
    <>
      <SlidersHorizontal /> <span>{flags || "Flags"}</span>
    </>
  );
  return (
    <Menu name="Flags" className={classes("switch flag-menu", flags && "is-set")} label={label}>
      <FlagSheet {...props} />
    </Menu>
  );
}

function FlagSheet({ column, onChange }: Props) {
  const { answer: sheet } = useAnswer(
    ask,
    useCallback((core: Core) => core.flagSheet(column), [column]),
  );
  const [typed, setTyped] = useState<string>();
  const add = (flags: string) => withFlags(column, flags).then(onChange);

  async function commit() {
    if (typed === undefined) return;
    onChange(await withFlags({ ...column, flags: "" }, typed));
    setTyped(undefined);
  }

  const checkbox = ({ title, summary, isOn, flag }: Toggle) => (
    <label key={title} title={`${summary.replaceAll("`", "")} (${flag})`}>
      <input type="checkbox" checked={isOn} onChange={() => add(flag)} /> {title}
    </label>
  );
  return (
    <div className="flag-sheet">
      <input
        type="text"
        aria-label="Flags as text"
        placeholder="Such as -fno-licm -DN=8, then Enter"
        autoCapitalize="off"
        spellCheck={false}
        value={typed ?? column.flags}
        onChange={(event) => setTyped(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && commit()}
        onBlur={commit}
      />
      {sheet?.error && (
        <p className="is-error" role="alert">
          <Prose text={sheet.error} />
        </p>
      )}
      <h2>Passes</h2>
      <div className="toggles">{sheet?.passes.map(checkbox)}</div>
      <h2>Options</h2>
      <div className="toggles">
        {sheet?.options.map(checkbox)}
        <label title="How many general registers values may have (--regs=K)">
          <select
            value={sheet?.registers ?? ""}
            onChange={(event) => add(`--regs=${event.target.value}`)}
          >
            <option value="">all</option>
            {sheet?.registerChoices.map((count) => (
              <option key={count}>{count}</option>
            ))}
          </select>
          registers
        </label>
      </div>
    </div>
  );
}
