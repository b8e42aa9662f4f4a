/** Which function of which of Compare's columns a view is about. */
export interface SubjectState {
  /** From 0. Past the end is the last. */
  column: number;
  /** Empty for the one at the cursor. */
  function: string;
}

export interface PassesState extends SubjectState {
  /** A step's key, such as `fold/3`. The name of a pass finds its remark on the cursor's line. */
  step: string;
  mode: "diff" | "graph" | "dominators";
}

export interface AllocationState extends SubjectState {
  step: number;
  fixed: boolean;
}

const SUBJECT: SubjectState = { column: 9, function: "" };

export const PASSES_DEFAULTS: PassesState = { ...SUBJECT, step: "tac/1", mode: "graph" };

export const ALLOCATION_DEFAULTS: AllocationState = { ...SUBJECT, step: 0, fixed: false };
