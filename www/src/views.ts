// The views, in the order of their tabs. A new one takes a line in `ViewStates` and one in `VIEWS`.

import type { ComponentType } from "react";
import { CompareView } from "./compare/CompareView";
import { COMPARE_DEFAULTS, type CompareState } from "./compare/state";
import type { Catalog } from "./core/types/Catalog";
import type { Source } from "./core/types/Source";
import type { Build } from "./core/useCompilation";
import {
  ALLOCATION_DEFAULTS,
  type AllocationState,
  PASSES_DEFAULTS,
  type PassesState,
} from "./passes/state";
import { REPORT_DEFAULTS, type ReportState } from "./report/state";
import { RUN_DEFAULTS, type RunViewState } from "./run/state";

/** What each view keeps: small, plain JSON. It is saved, set by examples and carried by links. */
export interface ViewStates {
  compare: CompareState;
  passes: PassesState;
  allocation: AllocationState;
  run: RunViewState;
  report: ReportState;
}

export const VIEWS: { [Name in View]: ViewEntry<ViewStates[Name]> } = {
  compare: {
    title: "Compare",
    defaults: COMPARE_DEFAULTS,
    Component: CompareView,
  },
  passes: {
    title: "Passes",
    defaults: PASSES_DEFAULTS,
    needsCompiler: true,
    load: () => import("./passes/PassesView"),
  },
  allocation: {
    title: "Allocation",
    defaults: ALLOCATION_DEFAULTS,
    needsCompiler: true,
    load: () => import("./allocation/AllocationView"),
  },
  run: { title: "Run", defaults: RUN_DEFAULTS, load: () => import("./run/RunView") },
  report: {
    title: "Report",
    defaults: REPORT_DEFAULTS,
    load: () => import("./report/ReportView"),
  },
};

export type View = keyof ViewStates;

interface ViewEntry<State> {
  title: string;
  defaults: State;
  /** It shows the compiler at work, so it has nothing to say about assembly. */
  needsCompiler?: true;
  /** The first screen's view is there from the start. The others are loaded. */
  Component?: ComponentType<ViewProps<State>>;
  load?(): Promise<{ default: ComponentType<ViewProps<State>> }>;
}

export interface ViewProps<State> {
  catalog: Catalog;
  /** The last version of the document that had no errors. */
  source: Source;
  /** That version in the columns of Compare. */
  build: Build;
  state: State;
  /** The state of every view, for one that looks at another's. */
  views: ViewStates;
  /** The line of the editor's cursor. */
  line: number;
  onState(changes: Partial<State>): void;
  /** Moves the editor's cursor. */
  onLine(line: number): void;
  /** Marks in the editor the line that is about to run. */
  onNextLine(line: number | undefined): void;
  /** Opens another document. The present one, if it is a draft, stays among the drafts. */
  onOpen(source: Source): void;
  /** Changes the state of another view. */
  onChange<Name extends View>(view: Name, changes: Partial<ViewStates[Name]>): void;
  /** Goes to a view, and changes its state. */
  onShow<Name extends View>(view: Name, changes: Partial<ViewStates[Name]>): void;
}
