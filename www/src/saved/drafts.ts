// Drafts, in IndexedDB. A tab writes only to the drafts that it made itself: its first edit to
// anything else makes a new one. So no link, no example and no other tab can overwrite a draft.

import { createStore, del, set, values } from "idb-keyval";
import type { Source } from "../core/types/Source";
import { IS_EMBED } from "./links";
import type { LooseSetup } from "./setup";

const FORMAT = 1;

export interface Draft {
  /** Drafts in another format belong to another version of the page, and are left alone. */
  format: typeof FORMAT;
  id: string;
  savedAt: number;
  source: Source;
  setup?: LooseSetup;
  /** Of the file that it was opened from. */
  name?: string;
}

const store = createStore("toyc-drafts", "drafts");

/** Those that the browser has not stored, or not yet. They last as long as the page. */
const unstored = new Map<string, Draft>();

/** Newest first. */
export async function listDrafts(): Promise<Draft[]> {
  const pending = [...unstored.values()];
  const stored = await Promise.resolve()
    .then(() => values<Draft>(store))
    .catch(() => []);
  const drafts = new Map([...stored, ...pending].map((draft) => [draft.id, draft]));
  return [...drafts.values()]
    .filter((draft) => draft.format === FORMAT)
    .sort((first, second) => second.savedAt - first.savedAt);
}

export async function saveDraft(contents: Omit<Draft, "format" | "savedAt">) {
  const draft: Draft = { ...contents, format: FORMAT, savedAt: Date.now() };
  unstored.set(draft.id, draft);
  await set(draft.id, draft, store);
  if (unstored.get(draft.id) === draft) unstored.delete(draft.id);
}

export async function deleteDraft(id: string) {
  unstored.delete(id);
  await del(id, store);
}

addEventListener("beforeunload", (event) => {
  const isOverdue = ({ savedAt }: Draft) => Date.now() - savedAt > STORING_MILLISECONDS;
  if ([...unstored.values()].some(isOverdue)) event.preventDefault();
});

/** A draft that is not stored after this long never will be, so leaving the page asks first. */
const STORING_MILLISECONDS = 2000;

/** The draft in which to save an edit to the draft `id`, or to a document that is no draft. */
export function draftToWrite(id: string | undefined): string {
  if (id !== undefined && tab.ownDrafts.includes(id)) return id;
  const fresh = crypto.getRandomValues(new Uint32Array(3)).join("-");
  tab.ownDrafts.push(fresh);
  return fresh;
}

/** Its file's name, or else its first line that is not blank or a directive. */
export function titleOf({ name, source }: Pick<Draft, "name" | "source">): string {
  return name ?? source.text.match(/^[ \t]*([^\s#].{0,59})/mu)?.[1] ?? "(empty)";
}

interface TabMemory {
  ownDrafts: string[];
  /** The draft or the example in the editor, and how it is shown. */
  open?: string;
  setup?: LooseSetup;
}

const TAB_KEY = `toyc-tab-${FORMAT}`;

/**
 * What survives a reload. It lies in sessionStorage only between two loads, since a duplicated tab
 * gets a copy of that.
 */
export const tab: TabMemory = { ownDrafts: [] };
try {
  if (!IS_EMBED) {
    Object.assign(tab, JSON.parse(sessionStorage.getItem(TAB_KEY) ?? "{}"));
    sessionStorage.removeItem(TAB_KEY);
    addEventListener("pageshow", () => sessionStorage.removeItem(TAB_KEY));
    addEventListener("pagehide", () => sessionStorage.setItem(TAB_KEY, JSON.stringify(tab)));
  }
} catch {
  // Where storage is forbidden, a reload starts afresh.
}
