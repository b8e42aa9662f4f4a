// The open view and the state of every view. They belong to a document, and travel with it.

import { MOST_COLUMNS } from "../compare/state";
import { VIEWS, type View, type ViewStates } from "../views";
import { conform } from "./conform";

export interface Setup {
  view: View;
  views: ViewStates;
}

/** A setup as an example, a link or a draft gives it. */
export interface LooseSetup {
  view?: string;
  views?: unknown;
}

export function setupFrom({ view = "", views }: LooseSetup): Setup {
  const defaults = Object.entries(VIEWS).map(([name, entry]) => [name, entry.defaults]);
  const states = conform(Object.fromEntries(defaults) as ViewStates, views);
  const compare = { ...states.compare, columns: states.compare.columns.slice(0, MOST_COLUMNS) };
  return {
    view: Object.hasOwn(VIEWS, view) ? (view as View) : "compare",
    views: { ...states, compare },
  };
}

/** With every listing, in whichever view, in one syntax. */
export function inSyntax(setup: Setup, intel: boolean): Setup {
  return JSON.parse(JSON.stringify(setup), (key, value) => (key === "intel" ? intel : value));
}

/** Assembly is the same at every level, so it needs only one column of its own. */
export function withoutLevels(setup: Setup): Setup {
  const { compare } = setup.views;
  const first = compare.columns.find(({ author }) => author === "toyc");
  const columns = compare.columns.filter((it) => it === first || it.author !== "toyc");
  return { ...setup, views: { ...setup.views, compare: { ...compare, columns } } };
}
