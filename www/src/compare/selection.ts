// The row of a column that the reader has picked.

import { useState } from "react";
import type { Row } from "../core/types/Row";
import type { Build } from "../core/useCompilation";

export interface Selection {
  column: number;
  /** Among the rows that are drawn. */
  index: number;
  /** Among the column's own, which is how the core counts: a diff adds its neighbour's. */
  ownIndex: number;
  row: Row;
}

interface Picked {
  build: Build;
  column: number;
  index: number;
  line: number;
}

/** It lasts while the cursor stays on its line and the column has the same code. */
export function useSelection(build: Build, line: number) {
  const [picked, setPicked] = useState<Picked>();
  if (picked && picked.line !== line) setPicked(undefined);
  function select(column: number, index: number | undefined) {
    const row = index === undefined ? undefined : build.output.listings[column]?.rows[index];
    const isOwn = index !== undefined && row && row.change !== "removed";
    setPicked(isOwn ? { build, column, index, line: row.line ?? line } : undefined);
  }
  return [picked && follow(picked, build), select] as const;
}

function follow({ build: then, column, index }: Picked, now: Build): Selection | undefined {
  const [before, rows] = [then, now].map(({ output }) => output.listings[column]?.rows);
  const [old, present] = [then, now].map(({ columns }) =>
    JSON.stringify({ ...columns[column], switches: null, diff: null }),
  );
  if (!before || !rows || then.source !== now.source || old !== present) return undefined;
  const place = before === rows ? index : counterpart(before, index, rows);
  const row = rows[place];
  const ownIndex = rows.slice(0, place).filter(({ change }) => change !== "removed").length;
  return row && { column, index: place, ownIndex, row };
}

/** Switches add and remove only directives, and a diff's rows. */
function counterpart(before: Row[], index: number, rows: Row[]): number {
  const lasts = (row: Row) => row.kind !== "directive" && row.change !== "removed";
  const picked = before[index];
  const row = picked && rows.filter(lasts)[before.filter(lasts).indexOf(picked)];
  return row ? rows.indexOf(row) : -1;
}
