import type { Column } from "../core/types/Column";
import { columnAt } from "../listing/column";

export interface RunViewState {
  column: Column;
}

export const RUN_DEFAULTS: RunViewState = { column: columnAt("O0") };
