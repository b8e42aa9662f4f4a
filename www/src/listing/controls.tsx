// The choices that Compare's columns and Run share.

import type { Column } from "../core/types/Column";
import type { Level } from "../core/types/Level";
import type { Switches } from "../core/types/Switches";
import type { Target } from "../core/types/Target";
import { TARGET_TITLES } from "./column";

interface Props {
  column: Column;
  onChange(column: Column): void;
}

export function LevelSelect({ column, onChange, levels }: Props & { levels: Level[] }) {
  return (
    <select
      className="level"
      aria-label="Optimization level"
      value={column.level}
      onChange={(event) => onChange({ ...column, level: event.target.value as Level })}
    >
      {levels.map((level) => (
        <option key={level} value={level}>
          -{level}
        </option>
      ))}
    </select>
  );
}

export function TargetSelect({ column, onChange }: Props) {
  return (
    <select
      className="target"
      aria-label="Target"
      value={column.target}
      onChange={(event) => onChange({ ...column, target: event.target.value as Target })}
    >
      {Object.entries(TARGET_TITLES).map(([target, title]) => (
        <option key={target} value={target}>
          {title}
        </option>
      ))}
    </select>
  );
}

const SWITCHES: [keyof Switches, string, string][] = [
  ["bytes", "Bytes", "Show each instruction's machine code"],
  ["names", "Names", "Show which variables the operands hold"],
  ["directives", "Directives", "Show the lines that are only for the assembler"],
  ["intel", "Intel", "Intel syntax, destination first, in place of AT&T"],
];

export function SwitchButtons({ column, onChange }: Props) {
  const { switches } = column;
  return SWITCHES.map(([name, label, title]) => (
    <button
      key={name}
      type="button"
      className="switch"
      title={title}
      aria-pressed={switches[name]}
      onClick={() => onChange({ ...column, switches: { ...switches, [name]: !switches[name] } })}
    >
      {label}
    </button>
  ));
}
