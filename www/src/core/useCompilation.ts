import { useCallback, useRef } from "react";
import type { Core } from "./client";
import type { Column } from "./types/Column";
import type { Output } from "./types/Output";
import type { Source } from "./types/Source";
import { useAnswer } from "./useAnswer";

/** The last version of a document that had no errors, and its code. */
export interface Build {
  documentKey: number;
  source: Source;
  columns: Column[];
  output: Output;
}

/** Recompiles whenever the source or the columns change. */
export function useCompilation(documentKey: number, source: Source, columns: Column[]) {
  const last = useRef<Build>(undefined);
  const question = useCallback(
    async (core: Core) => {
      if (last.current?.documentKey !== documentKey) last.current = undefined;
      const { problems, output } = await core.compare(source, columns);
      if (output) {
        last.current = { documentKey, source, columns, output };
      } else if (last.current && last.current.columns !== columns) {
        const older = await core.compare(last.current.source, columns);
        if (older.output) last.current = { ...last.current, columns, output: older.output };
      }
      return { source, problems, build: last.current };
    },
    [documentKey, source, columns],
  );
  const { answer, failure } = useAnswer(question);
  const isStale = failure !== undefined || answer?.build?.source !== answer?.source;
  return { checked: answer, build: answer?.build, isStale, failure };
}
