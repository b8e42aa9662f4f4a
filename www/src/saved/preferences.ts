// The reader's own choices, which no document changes.

import { conform } from "./conform";

export interface Preferences {
  theme: "system" | "light" | "dark";
  /** The syntax in which examples and new programs open. */
  intel: boolean;
}

/** The number is the version of the format. */
const KEY = "toyc-preferences-1";

export let preferences: Preferences = { theme: "system", intel: false };

export function setPreferences(changes: Partial<Preferences>) {
  preferences = { ...preferences, ...changes };
  showTheme();
  try {
    localStorage.setItem(KEY, JSON.stringify(preferences));
  } catch {
    // Where storage is forbidden, they last for this visit.
  }
}

function showTheme() {
  const { theme } = preferences;
  document.documentElement.style.colorScheme = theme === "system" ? "" : theme;
}

try {
  preferences = conform(preferences, JSON.parse(localStorage.getItem(KEY) ?? "{}"));
  showTheme();
} catch {
  // The defaults stand.
}
