// What the parts of the view share.

import type { CSSProperties } from "react";
import type { InterferenceEdge } from "../core/types/InterferenceEdge";
import type { Replay } from "../core/types/Replay";
import type { ValueState } from "../core/types/ValueState";

/** What the reader has pointed at, in one round. */
export interface Picked {
  round: number;
  row?: number;
  value?: number;
  edge?: InterferenceEdge;
}

export interface PartProps {
  replay: Replay;
  values: Map<number, ValueState>;
  picked: Picked | undefined;
  onPick(picked: Omit<Picked, "round">): void;
}

/** The values to point out: those that the reader picked, or else those of the step. */
export function inFocus({ replay, picked }: PartProps): number[] {
  if (picked?.value !== undefined) return [picked.value];
  return picked?.edge?.ends ?? replay.subjects;
}

/** Golden-ratio steps keep the first few registers far apart in hue. Red is left for spills. */
export const paint = (colour: number | null) =>
  colour === null
    ? undefined
    : ({ "--register": 60 + ((190 + colour * 173) % 280) } as CSSProperties);

/** A fixed register that is not on offer has no colour. */
export const standingOf = ({ standing, colour }: ValueState) =>
  standing === "coloured" && colour === null ? "apart" : standing;

/** The end of a name is what tells its versions apart. */
export const shortened = (name: string, most: number) =>
  name.length > most ? `${name.slice(0, most - 5)}…${name.slice(-4)}` : name;
