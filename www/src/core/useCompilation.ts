import { useCallback, useRef } from "react";
import { withRecordings } from "../assembly/recordings";
import { askAbout } from "../listing/column";
import type { Core } from "./client";
import type { Column } from "./types/Column";
import type { Comparison } from "./types/Comparison";
import type { Output } from "./types/Output";
import type { Source } from "./types/Source";
import { useAnswer } from "./useAnswer";

/** The last version of a document that had no errors, and its code. */
export interface Build {
  documentKey: number;
  source: Source;
  /** With the recordings that they ask for filled in. */
  columns: Column[];
  /** It has listings only while Compare is open. */
  output: Output;
}

/** Taking in a longer one would hold up the typing, so it waits for a pause. */
const LONG_ANSWER = 1_000_000;

/** Recompiles whenever the source or the columns change. */
export function useCompilation(
  documentKey: number,
  source: Source,
  columns: Column[],
  withListings: boolean,
) {
  const last = useRef<Build & { asked: Column[] }>(undefined);
  const question = useCallback(
    async (core: Core, isOutdated: () => boolean) => {
      const compare = async (asked: Core, version: Source) => {
        const filled = await withRecordings(columns, version);
        const needed = withListings ? filled : filled.slice(0, 1);
        const json = await asked.session.compare(version, needed, withListings);
        return { json, inputs: { documentKey, source: version, columns: filled, asked: columns } };
      };
      const before = last.current?.documentKey === documentKey ? last.current : undefined;
      const { json, inputs } = await compare(core, source);
      if (json.length > LONG_ANSWER && isOutdated()) return undefined;
      const { problems, output }: Comparison = JSON.parse(json);
      last.current = output ? { ...inputs, output } : before;
      const lacksListings = withListings && before?.output.listings.length === 0;
      if (!output && before && (before.asked !== columns || lacksListings)) {
        // It may be in another language, and so be for the other worker.
        const again = await askAbout(before.source, columns)((it) => compare(it, before.source));
        const older: Comparison = JSON.parse(again.json);
        if (older.output) last.current = { ...again.inputs, output: older.output };
      }
      return { source, problems, build: last.current };
    },
    [documentKey, source, columns, withListings],
  );
  const { answer, failure } = useAnswer(askAbout(source, columns), question);
  const isStale = failure !== undefined || answer?.build?.source !== answer?.source;
  return { checked: answer, build: answer?.build, isStale, failure };
}
