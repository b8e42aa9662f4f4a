// The ways in which a document comes into the editor.

import { ask } from "../core/client";
import type { Catalog } from "../core/types/Catalog";
import type { Language } from "../core/types/Language";
import type { Link } from "../core/types/Link";
import type { Source } from "../core/types/Source";
import { type Draft, draftToWrite, listDrafts, tab } from "./drafts";
import { COURSE, EXAMPLES, type Example } from "./examples";
import { currentFragment, IS_EMBED, type Outcome } from "./links";
import { preferences } from "./preferences";
import { inSyntax, type LooseSetup, type Setup, setupFrom, withoutLevels } from "./setup";

export interface Opened {
  source: Source;
  setup: Setup;
  /** Where the cursor starts. */
  line: number;
  /** What it began as, whatever has been typed since. */
  example?: Example;
  isLink?: boolean;
  name?: string;
  draftId?: string;
}

/** A document to open, or why there is none. */
export type Attempt = Opened | { refusal: string };

export function fromSource({ language, text }: Source, setup: LooseSetup = {}): Opened {
  // The editor has one kind of line end, and the compiler's positions must be the editor's.
  const source = { language, text: text.replace(/\r\n?/g, "\n") };
  const shown = inSyntax(setupFrom(setup), preferences.intel);
  return { source, setup: language === "assembly" ? withoutLevels(shown) : shown, line: 1 };
}

export function fromExample(example: Example): Opened {
  const { source, line } = example;
  return { ...fromSource(source, example), source, line, example };
}

export function fromDraft({ source, setup = {}, name, id }: Draft): Opened {
  return { source, setup: setupFrom(setup), line: 1, name, draftId: id };
}

export async function fromLink(fragment: string): Promise<Attempt> {
  const decoded = await ask<Outcome<Link>>((core) => core.decodeLink(fragment));
  if ("Err" in decoded) return { refusal: `Nothing was opened: ${decoded.Err}.` };
  const link = decoded.Ok;
  return { ...fromSource(link), setup: setupFrom(link), line: link.line || 1, isLink: true };
}

/** It is a draft from the start. A name that tells no language leaves the present one. */
export async function fromFile(file: File, present: Language, catalog: Catalog): Promise<Attempt> {
  const { name } = file;
  if (file.size > catalog.maxSourceBytes) {
    return { refusal: `${name} is larger than the limit of ${catalog.maxSourceBytes >> 20} MiB.` };
  }
  const text = await readText(file);
  if (text === undefined) return { refusal: `${name} cannot be read.` };
  const extension = name.slice(name.lastIndexOf(".") + 1);
  const language = (await ask((core) => core.languageOfExtension(extension))) ?? present;
  return { ...fromSource({ language, text }), name, draftId: draftToWrite(undefined) };
}

/** Unlike `File.text`, a FileReader follows a byte order mark, to UTF-16 too. */
function readText(file: File): Promise<string | undefined> {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => resolve(typeof reader.result === "string" ? reader.result : undefined);
    reader.readAsText(file);
  });
}

export interface Start {
  /** What this tab had open before a reload, or else the newest draft, or else the first lesson. */
  own: Opened;
  link: Attempt | undefined;
}

export async function start(): Promise<Start> {
  const fragment = currentFragment();
  const [own, link] = await Promise.all([ownDocument(), fragment ? fromLink(fragment) : undefined]);
  return { own, link };
}

async function ownDocument(): Promise<Opened> {
  const drafts = IS_EMBED ? [] : await listDrafts();
  const draft = drafts.find(({ id }) => id === tab.open);
  const example = EXAMPLES.find(({ id }) => id === tab.open);
  const reopened = (draft && fromDraft(draft)) ?? (example && fromExample(example));
  if (reopened) return { ...reopened, setup: setupFrom(tab.setup ?? reopened.setup) };
  if (drafts[0]) return fromDraft(drafts[0]);
  return COURSE[0] ? fromExample(COURSE[0]) : fromSource({ language: "c", text: "" });
}
