// Drafts, in IndexedDB. A tab writes only to the drafts that it made itself: its first edit to
// anything else makes a new one. So no example and no other tab can overwrite a draft.

import { createStore, del, set, values } from "idb-keyval";
import type { Source } from "../core/types/Source";

const FORMAT = 1;

export interface Draft {
  /** Drafts in another format belong to another version of the page, and are left alone. */
  format: typeof FORMAT;
  id: string;
  savedAt: number;
  source: Source;
}

const store = createStore("toyc-drafts", "drafts");

/** Newest first. */
export async function listDrafts(): Promise<Draft[]> {
  const drafts = await values<Draft>(store);
  return drafts
    .filter((draft) => draft.format === FORMAT)
    .sort((first, second) => second.savedAt - first.savedAt);
}

export async function saveDraft(id: string, source: Source) {
  const draft: Draft = { format: FORMAT, id, savedAt: Date.now(), source };
  await set(id, draft, store);
}

export function deleteDraft(id: string) {
  return del(id, store);
}

/** The draft in which to save an edit to the draft `id`, or to a document that is no draft. */
export function draftToWrite(id: string | undefined): string {
  if (id !== undefined && tab.ownDrafts.includes(id)) return id;
  const fresh = crypto.getRandomValues(new Uint32Array(3)).join("-");
  tab.ownDrafts.push(fresh);
  return fresh;
}

interface TabMemory {
  ownDrafts: string[];
  /** The draft or the example in the editor. */
  open?: string;
}

const TAB_KEY = `toyc-tab-${FORMAT}`;

/**
 * What survives a reload. It lies in sessionStorage only between two loads, since a duplicated tab
 * gets a copy of that.
 */
export const tab: TabMemory = { ownDrafts: [] };
try {
  Object.assign(tab, JSON.parse(sessionStorage.getItem(TAB_KEY) ?? "{}"));
  sessionStorage.removeItem(TAB_KEY);
  addEventListener("pageshow", () => sessionStorage.removeItem(TAB_KEY));
  addEventListener("pagehide", () => sessionStorage.setItem(TAB_KEY, JSON.stringify(tab)));
} catch {
  // Where storage is forbidden, a reload starts afresh.
}
