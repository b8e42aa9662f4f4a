// gcc's and clang's output for the C examples, which is fetched when a column first asks for it.

import { useEffect, useMemo, useState } from "react";
import VERSIONS from "../../../fixtures/recorded/versions.json";
import type { Column } from "../core/types/Column";
import type { Level } from "../core/types/Level";
import type { Source } from "../core/types/Source";

type Recorded = keyof typeof VERSIONS;

export const RECORDED = Object.keys(VERSIONS) as Recorded[];

export const titleOfCompiler = (compiler: Recorded) => `${compiler} ${VERSIONS[compiler]}`;

export const isRecorded = (author: string): author is Recorded => Object.hasOwn(VERSIONS, author);

/** Each level gives an index into `texts`. */
type Recording = { source: string; texts: string[] } & Record<Recorded, Record<Level, number>>;

/** If they cannot be had, a column says that there is no recording. */
const load = (): Promise<Recording[]> =>
  import("../../../fixtures/recorded/output.json").then(
    (module) => module.default,
    () => [],
  );

/** A recording is of one exact text, so any edit of that leaves the column without code. */
function fill(column: Column, source: Source, recordings: Recording[]): Column {
  if (!isRecorded(column.author)) return column;
  const recording = recordings.find((it) => it.source === source.text && source.language === "c");
  return { ...column, assembly: recording?.texts[recording[column.author][column.level]] ?? "" };
}

export async function withRecordings(columns: Column[], source: Source): Promise<Column[]> {
  if (!columns.some(({ author }) => isRecorded(author))) return columns;
  const recordings = await load();
  return columns.map((column) => fill(column, source, recordings));
}

/** Undefined while its recording is on the way. */
export function useRecording(column: Column, source: Source): Column | undefined {
  const [recordings, setRecordings] = useState<Recording[]>();
  const isNeeded = isRecorded(column.author);
  useEffect(() => {
    if (isNeeded) load().then(setRecordings);
  }, [isNeeded]);
  return useMemo(
    () => (isNeeded ? recordings && fill(column, source, recordings) : column),
    [column, source, recordings, isNeeded],
  );
}
