// The compiler and the emulator, off the page's thread.

import { expose } from "comlink";
import initialize, * as bindings from "../../../wasm/pkg/toyc";
import { Debugger, Session, Stages } from "../../../wasm/pkg/toyc";
import type { Column } from "./types/Column";
import type { Level } from "./types/Level";
import type { Source } from "./types/Source";
import type { Switches } from "./types/Switches";

/** A run comes up for air this often, which is how soon Stop takes effect. */
const SLICE_MILLISECONDS = 30;
const INSTRUCTIONS_BETWEEN_CLOCK_READS = 200_000;

let session: Session;
let stages: Stages;
let run: Debugger | undefined;

const api = {
  // Every function that the wasm module exports is a question that the page may ask.
  ...bindings,
  async initialize(wasm: string | ArrayBuffer) {
    await initialize({ module_or_path: wasm });
    session = new Session();
    stages = new Stages();
  },
  explainRow: (source: Source, column: Column, row: number) =>
    session.explainRow(source, column, row),
  compare: (source: Source, columns: Column[], withListings: boolean) =>
    session.compare(source, columns, withListings),
  reportRow: (source: Source, column: Column, row: number) =>
    session.reportRow(source, column, row),
  reportLine: (source: Source, columns: Column[], line: number) =>
    session.reportLine(source, columns, line),
  passes: (...question: Parameters<Stages["passes"]>) => stages.passes(...question),
  allocation: (...question: Parameters<Stages["allocation"]>) => stages.allocation(...question),

  /** Returns why the program cannot run, if it cannot. */
  startRun(source: Source, level: Level): string | undefined {
    run?.free();
    run = undefined;
    try {
      run = new Debugger(source, level, Date.now());
      return undefined;
    } catch (refusal) {
      if (typeof refusal === "string") return refusal;
      throw refusal;
    }
  },
  // These give undefined in a worker that has replaced the one in which the run began.
  showRun: (switches: Switches) => run && { listing: run.listing(switches), moment: run.moment() },
  mark: () => run?.mark(),
  giveInput: (text: string | undefined) => run?.giveInput(text),
  step() {
    run?.mark();
    run?.advance(1);
    return run?.moment();
  },
  stepBack() {
    run?.mark();
    run?.stepBack();
    return run?.moment();
  },
  runSlice() {
    const end = performance.now() + SLICE_MILLISECONDS;
    while (run?.advance(INSTRUCTIONS_BETWEEN_CLOCK_READS) && performance.now() < end);
    return run?.moment();
  },
};

export type Api = typeof api;
expose(api);
