import type { Column } from "../core/types/Column";
import { columnAt } from "../listing/column";

export interface CompareState {
  columns: Column[];
}

export const MOST_COLUMNS = 4;

export const COMPARE_DEFAULTS: CompareState = {
  columns: [columnAt("O0", { bytes: true }), columnAt("O2", { bytes: true })],
};
