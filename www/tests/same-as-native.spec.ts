// The wasm build, which is optimized and has a 32-bit `usize`, against the native test build.

import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { extname } from "node:path";
import { expect, test } from "@playwright/test";
import { catalog, Debugger, initSync, objectFile, plainColumn } from "../../wasm/pkg/toyc.js";
import type { Language } from "../src/core/types/Language";
import type { Source } from "../src/core/types/Source";
import { NATIVE } from "./playground";

const FIXTURES = "../fixtures";

/** Benchmarks take longer than this, and are only compiled. */
const MOST_INSTRUCTIONS = 10_000_000;

initSync({ module: readFileSync("../wasm/pkg/toyc_bg.wasm") });
const { languages, levels } = catalog();

test.describe.configure({ timeout: 300_000 });

// The object of an assembly file is GNU as's, natively.
for (const language of languages.filter((it) => it !== "assembly")) {
  test(`every .${language} fixture compiles to the native bytes at every level`, () => {
    let compiled = 0;
    for (const { path, source, toyc } of fixturesIn(language)) {
      for (const level of levels) {
        const native = toyc(`-${level}`, "-c", "-o", "-");
        const bytes = objectFile(source, plainColumn(`-${level}`));
        const isSame = bytes ? native.stdout.equals(bytes) : native.status === 1;
        expect(isSame, `${path} at -${level}`).toBe(true);
        if (bytes) compiled++;
      }
    }
    expect(compiled).toBeGreaterThan(0);
  });
}

for (const language of languages) {
  test(`every short .${language} fixture runs as in the native emulator`, () => {
    let ran = 0;
    for (const { path, source, toyc } of fixturesIn(language)) {
      const outcome = runWithoutInput(source);
      if (!outcome) continue;
      const { status, stdout } = toyc("run", "-O2");
      expect(outcome.status, path).toBe(status);
      // The page keeps only the end of a long output.
      expect(String(stdout).slice(outcome.isCut ? -outcome.stdout.length : 0), path).toBe(
        outcome.stdout,
      );
      ran++;
    }
    expect(ran).toBeGreaterThan(0);
  });
}

/** Natively each gets the page's name for it, since `__FILE__` puts that in the code. */
function* fixturesIn(language: Language) {
  const cwd = test.info().outputDir;
  const name = `main.${language === "assembly" ? "s" : language}`;
  const toyc = (...flags: string[]) =>
    spawnSync(NATIVE, [...flags, name], { cwd, maxBuffer: 1 << 28 });
  mkdirSync(cwd, { recursive: true });
  for (const path of readdirSync(FIXTURES, { recursive: true, encoding: "utf8" })) {
    if (extname(path) !== extname(name)) continue;
    const text = readFileSync(`${FIXTURES}/${path}`, "utf8");
    writeFileSync(`${cwd}/${name}`, text);
    yield { path, source: { language, text }, toyc };
  }
}

/** Undefined for a program that has errors or no `main`, or runs for long. */
function runWithoutInput(source: Source) {
  const run = new Debugger();
  const request = { column: plainColumn("-O2"), arguments: "", call: "", input: [null] };
  const { hasMain } = run.open(source, { ...request, startTime: Date.now() });
  run.begin({ kind: "goTo", step: MOST_INSTRUCTIONS });
  while (run.advance(MOST_INSTRUCTIONS));
  const moment = run.moment(
    { format: "auto", lane: null, selected: null, memory: "", folds: [] },
    false,
  );
  run.free();
  if (!hasMain || !moment || !("status" in moment.state)) return undefined;
  const { state, console } = moment;
  const stdout = console
    .filter(({ voice }) => voice === "stdout")
    .map(({ text }) => text)
    .join("");
  return { status: state.status, stdout, isCut: console[0]?.text.includes("not kept") };
}
