// The choices that Compare's columns and Run share.

import { RECORDED, titleOfCompiler } from "../assembly/recordings";
import type { Author } from "../core/types/Author";
import type { Column } from "../core/types/Column";
import type { Level } from "../core/types/Level";
import type { Source } from "../core/types/Source";
import type { Switches } from "../core/types/Switches";
import type { Target } from "../core/types/Target";
import { EXAMPLES } from "../saved/examples";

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

interface TargetProps extends Props {
  label: string;
  source: Source;
  titles: Partial<Record<Target, string>>;
  canPaste?: boolean;
}

/** One of toyc's targets, or code that another wrote. */
export function TargetSelect({ label, column, source, titles, canPaste, onChange }: TargetProps) {
  const isAssembly = source.language === "assembly";
  const isExample =
    source.language === "c" && EXAMPLES.some((it) => it.source.text === source.text);
  const targets = Object.entries(titles).filter(([target]) => target === "x86" || !isAssembly);
  const others = [
    ...RECORDED.filter((it) => isExample || it === column.author).map((it) => [
      it,
      titleOfCompiler(it),
    ]),
    ...(canPaste || column.author === "pasted" ? [["pasted", "Pasted"]] : []),
  ];
  const choose = (choice: string) =>
    onChange(
      Object.hasOwn(titles, choice)
        ? { ...column, author: "toyc", target: choice as Target }
        : { ...column, author: choice as Author, target: "x86" },
    );
  const options = (choices: string[][]) =>
    choices.map(([choice, title]) => (
      <option key={choice} value={choice}>
        {title}
      </option>
    ));
  return (
    <select
      className="target"
      aria-label={label}
      value={column.author === "toyc" ? column.target : column.author}
      onChange={(event) => choose(event.target.value)}
    >
      {options(targets)}
      {others.length > 0 && <optgroup label="Not from toyc">{options(others)}</optgroup>}
    </select>
  );
}

const SWITCHES: [keyof Switches, string, string][] = [
  ["bytes", "Bytes", "Show each instruction's machine code"],
  ["names", "Names", "Show which variables the operands hold"],
  ["directives", "Directives", "Show the lines that are only for the assembler"],
  ["intel", "Intel", "Intel syntax, destination first, in place of AT&T"],
];

export function SwitchButtons({
  column,
  onChange,
  without = [],
}: Props & { without?: (keyof Switches)[] }) {
  const { switches } = column;
  return SWITCHES.filter(([name]) => !without.includes(name)).map(([name, label, title]) => (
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
