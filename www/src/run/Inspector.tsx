// A close look at the picked value, and what can be asked about it.

import { Eye, History, X } from "lucide-react";
import type { CloseUp } from "../core/types/CloseUp";
import { numbered } from "../shell/text";
import { Byte } from "./Memory";
import { hexOf } from "./plan";
import type { Selection } from "./selection";

interface Props {
  selected: Selection;
  closeUp: CloseUp | null;
  isWatched: boolean;
  onLastWrite(): void;
  onWatch(): void;
  onMemory(address: number): void;
  onClose(): void;
}

export function Inspector({ selected: { name, place }, closeUp, isWatched, ...actions }: Props) {
  const target = closeUp?.target ?? undefined;
  const address = place.kind === "memory" ? place.address : undefined;
  return (
    <section className="inspector" aria-label="Picked value">
      <b>{name}</b>
      {closeUp?.readings.map(([reading, text]) => (
        <span key={reading}>
          <small>{reading}</small> <code>{text}</code>
        </span>
      ))}
      {closeUp && closeUp.bytes.length > 1 && (
        <span className="dump">
          <small>bytes</small>{" "}
          {numbered(closeUp.bytes).map(([index, byte]) =>
            address === undefined ? (
              <code key={index}>{hexOf(byte)} </code>
            ) : (
              <Byte key={index} address={address + index} byte={byte} />
            ),
          )}
        </span>
      )}
      <span className="actions">
        <button type="button" title="Go back to that write (W)" onClick={actions.onLastWrite}>
          <History /> Who wrote this last?
        </button>
        {address !== undefined && (
          <button
            type="button"
            title="Stop after each write to it (Shift+W)"
            aria-pressed={isWatched}
            onClick={actions.onWatch}
          >
            <Eye /> Watch
          </button>
        )}
        {target !== undefined && (
          <button
            type="button"
            title="Show the memory that it points at (M)"
            onClick={() => actions.onMemory(target)}
          >
            Follow
          </button>
        )}
        <button type="button" className="icon" aria-label="Close" onClick={actions.onClose}>
          <X />
        </button>
      </span>
    </section>
  );
}
