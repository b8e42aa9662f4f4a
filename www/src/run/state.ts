import type { Column } from "../core/types/Column";
import type { Watchpoint } from "../core/types/Watchpoint";
import { columnAt } from "../listing/column";

/** With the source and the column, all that it takes to come to the same moment again. */
export interface RunPlan {
  arguments: string;
  /** Empty for `main`. */
  call: string;
  /** Each piece in hex. Null is the end of the input. */
  input: (string | null)[];
  /** In milliseconds since 1970, or 0 for whenever the run starts. */
  startTime: number;
  step: number;
  /** These three are where it stops. */
  lines: number[];
  addresses: number[];
  watches: Watchpoint[];
}

export interface RunViewState {
  column: Column;
  plan: RunPlan;
  /** Steps go by source line, not by instruction. */
  byLine: boolean;
  format: string;
  lane: string;
}

export const RUN_DEFAULTS: RunViewState = {
  column: columnAt("O0"),
  plan: {
    arguments: "",
    call: "",
    input: [],
    startTime: 0,
    step: 0,
    lines: [],
    addresses: [],
    watches: [],
  },
  byLine: false,
  format: "auto",
  lane: "auto",
};
