import { isRecorded, titleOfCompiler } from "../assembly/recordings";
import { type Ask, ask, askFull, type Core } from "../core/client";
import type { Column } from "../core/types/Column";
import type { Level } from "../core/types/Level";
import type { Source } from "../core/types/Source";
import type { Target } from "../core/types/Target";

export const columnAt = (level: Level, { bytes = false } = {}): Column => ({
  level,
  flags: "",
  target: "x86",
  switches: { bytes, names: true, directives: false, intel: false },
  functions: [],
  diff: false,
  author: "toyc",
  assembly: "",
});

/** Adds flags such as `-fno-licm` or `--regs=3`, each in place of those about the same thing. */
export const withFlags = (column: Column, flags: string) =>
  ask((core) => core.withFlags(column, flags));

/** As on a command line. */
export const commandOf = ({ level, flags }: Column) => `-${level} ${flags}`.trim();

export const TARGET_TITLES: Record<Target, string> = {
  x86: "x86-64",
  bytecode: "Bytecode",
  llvm: "LLVM IR",
};

/** What tells it from its neighbours. */
export function titleOf(column: Column) {
  const { author, level, target } = column;
  if (isRecorded(author)) return `${titleOfCompiler(author)} -${level}`;
  if (author === "pasted") return "Pasted";
  return `${commandOf(column)} ${target === "x86" ? "" : TARGET_TITLES[target]}`.trim();
}

/** Whether toyc compiles its code, so that flags and targets apply. */
export const isCompiled = ({ author }: Column, { language }: Source) =>
  author === "toyc" && language !== "assembly";

export const hasLevel = (column: Column, source: Source) =>
  isCompiled(column, source) || isRecorded(column.author);

/** The basic module has neither the assembler nor the other targets. */
export const askAbout = (source: Source, columns: Column[]): Ask<Core> =>
  columns.every((column) => isCompiled(column, source) && column.target === "x86") ? ask : askFull;
