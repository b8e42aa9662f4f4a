// How the page is set up, kept from one visit to the next.

import { get, set } from "idb-keyval";
import { useCallback, useEffect, useState } from "react";
import type { Column } from "../core/types/Column";
import type { Level } from "../core/types/Level";
import type { Example } from "./examples";

export type View = "compare" | "run";

export interface Settings {
  view: View;
  columns: Column[];
  runColumn: Column;
  /** Absent for the system's choice. */
  theme?: "light" | "dark";
}

/** The number is the version of the format. */
const KEY = "toyc-settings-1";

const column = (level: Level, bytes: boolean): Column => ({
  level,
  target: "x86",
  switches: { bytes, names: true, directives: false, intel: false },
});

const DEFAULT_SETTINGS: Settings = {
  view: "compare",
  columns: [column("O0", true), column("O2", true)],
  runColumn: column("O0", false),
};

export async function loadSettings(): Promise<Settings> {
  try {
    return (await get<Settings>(KEY)) ?? DEFAULT_SETTINGS;
  } catch {
    return DEFAULT_SETTINGS;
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
  return [settings, change] as const;
}

/** The example's view and levels, with the reader's own switches. */
export function settingsFor({ view, levels, targets }: Example, settings: Settings): Settings {
  const { columns, runColumn } = settings;
  return {
    ...settings,
    view,
    columns: levels.map((level, index) => ({
      ...(columns[index] ?? columns[0] ?? runColumn),
      level,
      target: targets?.[index] ?? "x86",
    })),
    runColumn: { ...runColumn, level: levels[0] ?? runColumn.level },
  };
}
