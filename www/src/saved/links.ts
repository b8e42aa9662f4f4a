// The page's own address. The codec of its fragment is the core's: see docs/links.md.

import { ask } from "../core/client";
import type { Source } from "../core/types/Source";
import type { Setup } from "./setup";

/** A `Result` of the core's. */
export type Outcome<Value> = { Ok: Value } | { Err: string };

/** The page is in a frame of another, and shows one link. */
export const IS_EMBED = new URLSearchParams(location.search).has("embed");

export const currentFragment = () => location.hash.slice(1);

/** Once the reader has moved on from a link, a reload must not bring it back. */
export function dropFragment() {
  if (location.hash && !IS_EMBED) history.replaceState(null, "", location.href.split("#")[0]);
}

export const pageUrl = (fragment: string, { embed = false } = {}) =>
  `${location.href.split(/[?#]/)[0]}${embed ? "?embed" : ""}#${fragment}`;

/** Passes and Allocation look at Compare's columns, so those always go along. */
export function fragmentOf(source: Source, line: number, { view, views }: Setup) {
  const link = { ...source, line, view, views: { compare: views.compare, [view]: views[view] } };
  return ask<Outcome<string>>((core) => core.encodeLink(link));
}
