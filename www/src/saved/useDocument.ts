// The document in the editor: where it came from, and saving each edit to it.

import { useCallback, useEffect, useRef, useState } from "react";
import type { Source } from "../core/types/Source";
import { type Draft, draftToWrite, listDrafts, saveDraft, tab } from "./drafts";
import { EXAMPLES, type Example } from "./examples";

export interface Opened {
  source: Source;
  /** What it began as, whatever has been typed since. */
  example?: Example;
  draftId?: string;
}

export const fromExample = (example: Example): Opened => ({ source: example.source, example });
export const fromDraft = ({ source, id }: Draft): Opened => ({ source, draftId: id });

/** What this tab had open before a reload, or else the newest draft, or else the first example. */
export async function firstDocument(): Promise<Opened> {
  const drafts = await listDrafts().catch(() => []);
  const reopened = EXAMPLES.find(({ id }) => id === tab.open);
  if (reopened) return fromExample(reopened);
  const draft = drafts.find(({ id }) => id === tab.open) ?? drafts[0];
  if (draft) return fromDraft(draft);
  return EXAMPLES[0] ? fromExample(EXAMPLES[0]) : { source: { language: "toy", text: "" } };
}

export type SaveState = "unchanged" | "saved" | "failed";

export function useDocument(first: Opened) {
  // The key changes when another document is opened, but not with edits.
  const [current, setCurrent] = useState({ ...first, key: 0 });
  const [saveState, setSaveState] = useState<SaveState>(first.draftId ? "saved" : "unchanged");
  const draftId = useRef(first.draftId);
  useEffect(() => {
    tab.open = current.draftId ?? current.example?.id;
  }, [current]);

  const open = useCallback((opened: Opened) => {
    draftId.current = opened.draftId;
    setSaveState(opened.draftId ? "saved" : "unchanged");
    setCurrent(({ key }) => ({ ...opened, key: key + 1 }));
  }, []);

  const edit = useCallback((source: Source) => {
    const id = draftToWrite(draftId.current);
    draftId.current = id;
    setCurrent((before) => ({ ...before, source, draftId: id }));
    saveDraft(id, source).then(
      () => setSaveState("saved"),
      () => setSaveState("failed"),
    );
  }, []);

  return { current, saveState, open, edit };
}
