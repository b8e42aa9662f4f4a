// The worker's side of a run.

import { Debugger } from "../../../wasm/pkg/toyc";
import type { Breakpoints } from "./types/Breakpoints";
import type { Command } from "./types/Command";
import type { Focus } from "./types/Focus";
import type { RunRequest } from "./types/RunRequest";
import type { Source } from "./types/Source";
import type { Switches } from "./types/Switches";

/** A command comes up for air this often, which is how soon Stop takes effect. */
const SLICE_MILLISECONDS = 15;
const INSTRUCTIONS_BETWEEN_CLOCK_READS = 200_000;
/** While the program runs, it is drawn this often. */
const FRAME_MILLISECONDS = 120;

let instance: Debugger | undefined;
let lastDrawn = 0;

function run() {
  instance ??= new Debugger();
  return instance;
}

export const runApi = {
  openRun: (source: Source, request: RunRequest) => run().open(source, request),
  runListing: (switches: Switches) => run().listing(switches),
  setBreakpoints: (breakpoints: Breakpoints) => run().setBreakpoints(breakpoints),
  giveInput: (hex: string | null) => run().giveInput(hex),
  /** Null in a worker that has replaced the one in which the run began. */
  runMoment: (focus: Focus) => run().moment(focus, false),

  /** Starts a command, or goes on with the last one. */
  runSlice(focus: Focus, command?: Command) {
    if (command) run().begin(command);
    const end = performance.now() + SLICE_MILLISECONDS;
    let hasMore = true;
    while (hasMore && performance.now() < end)
      hasMore = run().advance(INSTRUCTIONS_BETWEEN_CLOCK_READS);
    const progress = hasMore ? run().progress() : undefined;
    const isDrawn = !hasMore || (progress === undefined && end > lastDrawn + FRAME_MILLISECONDS);
    if (isDrawn) lastDrawn = end;
    return { hasMore, progress, moment: isDrawn ? run().moment(focus, hasMore) : undefined };
  },
};
