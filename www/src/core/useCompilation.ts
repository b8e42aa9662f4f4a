import { useCallback, useRef } from "react";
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
  columns: Column[];
  /** It has listings only while Compare is open. */
  output: Output;
}

/** Recompiles whenever the source or the columns change. */
export function useCompilation(
  documentKey: number,
  source: Source,
  columns: Column[],
  withListings: boolean,
) {
  const last = useRef<Build>(undefined);
  const question = useCallback(
    async (core: Core) => {
      const compare = async (version: Source): Promise<Comparison> => {
        const needed = withListings ? columns : columns.slice(0, 1);
        return JSON.parse(await core.compare(version, needed, withListings));
      };
      const before = last.current?.documentKey === documentKey ? last.current : undefined;
      const { problems, output } = await compare(source);
      last.current = output ? { documentKey, source, columns, output } : before;
      const lacksListings = withListings && before?.output.listings.length === 0;
      if (!output && before && (before.columns !== columns || lacksListings)) {
        const older = await compare(before.source);
        if (older.output) last.current = { ...before, columns, output: older.output };
      }
      return { source, problems, build: last.current };
    },
    [documentKey, source, columns, withListings],
  );
  const { answer, failure } = useAnswer(question);
  const isStale = failure !== undefined || answer?.build?.source !== answer?.source;
  return { checked: answer, build: answer?.build, isStale, failure };
}
