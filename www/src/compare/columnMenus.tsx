// A column's choice of functions, and its code to take away.

import { Download, ListFilter } from "lucide-react";
import { askFull, type FullCore } from "../core/client";
import type { Column } from "../core/types/Column";
import type { Listing } from "../core/types/Listing";
import type { Source } from "../core/types/Source";
import { listingText } from "../listing/text";
import { CopyButton } from "../shell/CopyButton";
import { download } from "../shell/download";
import { Menu } from "../shell/Menu";
import { classes } from "../shell/text";

interface FunctionProps {
  functions: string[];
  column: Column;
  onChange(column: Column): void;
}

export function FunctionMenu({ functions, column, onChange }: FunctionProps) {
  const chosen = column.functions.filter((name) => functions.includes(name));
  const choose = (names: string[]) => onChange({ ...column, functions: names });
  const toggle = (name: string) =>
    choose(chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name]);
  const className = classes("icon", chosen.length > 0 && "is-set");
  return (
    <Menu name="Functions" className={className} label={<ListFilter />}>
      <div className="toggles functions">
        <label>
          <input type="checkbox" checked={chosen.length === 0} onChange={() => choose([])} /> All
          functions
        </label>
        {[...new Set(functions)].map((name) => (
          <label key={name}>
            <input type="checkbox" checked={chosen.includes(name)} onChange={() => toggle(name)} />
            <code>{name}</code>
          </label>
        ))}
      </div>
    </Menu>
  );
}

interface ExportProps {
  source: Source;
  column: Column;
  listing: Listing | undefined;
  onOpen(source: Source): void;
  onRun(): void;
}

export function ExportMenu({ source, column, listing, onOpen, onRun }: ExportProps) {
  const item = (
    title: string,
    name: string,
    make: (core: FullCore) => Promise<string | Uint8Array | undefined>,
  ) => (
    <button
      type="button"
      onClick={() =>
        askFull(make).then((contents) => contents !== undefined && download(name, contents))
      }
    >
      {title}
    </button>
  );
  async function edit() {
    const text = await askFull((core) => core.editableAssembly(source, column));
    if (text !== undefined) onOpen({ language: "assembly", text });
  }
  const isTheSource = source.language === "assembly" && column.author === "toyc";
  const stem = `main-${column.level}`;
  return (
    <Menu name="Copy or download" className="icon" label={<Download />}>
      <div className="exports">
        <CopyButton
          label="Copy as text"
          className=""
          text={() => listingText(listing?.rows ?? [])}
        />
        {(column.target === "x86" || isTheSource) && !listing?.refusal && (
          <>
            {!isTheSource && (
              <button type="button" onClick={edit}>
                Edit this assembly
              </button>
            )}
            <button type="button" onClick={onRun}>
              Step through it
            </button>
            <h2>Download</h2>
            {item("Assembly (.s)", `${stem}.s`, (core) => core.assemblyFile(source, column))}
            {item("Object file (.o)", `${stem}.o`, (core) => core.objectFile(source, column))}
            {(source.language === "toy" || source.language === "ir") &&
              item("Toy's runtime (.c)", "toy-runtime.c", (core) => core.toyRuntime())}
          </>
        )}
      </div>
    </Menu>
  );
}
