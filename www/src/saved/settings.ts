// How the page is set up, kept from one visit to the next.

import { get, set } from "idb-keyval";
import { useCallback, useEffect, useState } from "react";
import { VIEWS, type View, type ViewStates } from "../views";
import { conform } from "./conform";

export interface Settings extends Setup {
  /** Absent for the system's choice. */
  theme?: "light" | "dark";
}

/** The part that goes with a program. */
export interface Setup {
  view: View;
  views: ViewStates;
}

/** A setup as an example, a link or an earlier visit gives it. */
export interface LooseSetup {
  view?: string;
  views?: unknown;
}

/** The number is the version of the format. */
const KEY = "toyc-settings-2";

export function setupFrom({ view = "", views }: LooseSetup): Setup {
  const defaults = Object.entries(VIEWS).map(([name, entry]) => [name, entry.defaults]);
  return {
    view: Object.hasOwn(VIEWS, view) ? (view as View) : "compare",
    views: conform(Object.fromEntries(defaults) as ViewStates, views),
  };
}

export async function loadSettings(): Promise<Settings> {
  try {
    const saved = await get<Settings>(KEY);
    return { ...saved, ...setupFrom(saved ?? {}) };
  } catch {
    return setupFrom({});
  }
}

export function useSettings(initial: Settings) {
  const [settings, setSettings] = useState(initial);
  useEffect(() => {
    document.documentElement.style.colorScheme = settings.theme ?? "";
    // Without storage they last for this visit.
    Promise.resolve()
      .then(() => set(KEY, settings))
      .catch(() => {});
  }, [settings]);
  const change = useCallback(
    (changes: Partial<Settings>) => setSettings((before) => ({ ...before, ...changes })),
    [],
  );
  const changeView = useCallback(
    <Name extends View>(view: Name, changes: Partial<ViewStates[Name]>) =>
      setSettings(({ views, ...rest }) => ({
        ...rest,
        views: { ...views, [view]: { ...views[view], ...changes } },
      })),
    [],
  );
  return { settings, change, changeView };
}
