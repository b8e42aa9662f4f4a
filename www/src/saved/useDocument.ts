// The document in the editor: opening another, changing it, and saving each change.

import { useCallback, useEffect, useEffectEvent, useRef, useState } from "react";
import type { Source } from "../core/types/Source";
import { draftToWrite, saveDraft, tab } from "./drafts";
import { currentFragment, dropFragment, IS_EMBED } from "./links";
import { type Attempt, fromLink, type Opened, type Start } from "./opening";
import type { Setup } from "./setup";

export type SaveState = "unchanged" | "saved" | "failed";

/** Why something could not be opened, or the draft that a link has taken the place of. */
export type Notice = { refusal: string } | { displaced: Opened };

interface State {
  /** The key changes when another document is opened, but not with edits. */
  current: Opened & { key: number };
  notice?: Notice;
}

function opening({ current }: State, attempt: Attempt): State {
  if ("refusal" in attempt) return { current, notice: attempt };
  const isDisplaced = attempt.isLink && current.draftId !== undefined;
  const notice = isDisplaced ? { displaced: current } : undefined;
  return { current: { ...attempt, key: current.key + 1 }, notice };
}

export function useDocument({ own, link }: Start) {
  const [{ current, notice }, setState] = useState(() => {
    const state: State = { current: { ...own, key: 0 } };
    return link ? opening(state, link) : state;
  });
  const draftId = useRef(current.draftId);

  const open = useCallback((attempt: Attempt) => {
    if (!("refusal" in attempt)) {
      draftId.current = attempt.draftId;
      if (!attempt.isLink || attempt.draftId) dropFragment();
    }
    setState((state) => opening(state, attempt));
  }, []);

  const change = useCallback(
    (changes: (before: Opened) => Partial<Opened>) =>
      setState((state) => ({ ...state, current: { ...state.current, ...changes(state.current) } })),
    [],
  );

  const edit = useCallback(
    (source: Source) => {
      const id = IS_EMBED ? undefined : draftToWrite(draftId.current);
      draftId.current = id;
      dropFragment();
      change(() => ({ source, draftId: id }));
    },
    [change],
  );

  const changeSetup = useCallback(
    (changed: (before: Setup) => Setup) => change(({ setup }) => ({ setup: changed(setup) })),
    [change],
  );

  const openLink = useEffectEvent(
    () => currentFragment() && fromLink(currentFragment()).then(open),
  );
  useEffect(() => {
    const listener = () => openLink();
    addEventListener("hashchange", listener);
    return () => removeEventListener("hashchange", listener);
  }, []);

  const dismiss = () => setState((state) => ({ current: state.current }));
  return { current, notice, saveState: useSaving(current), open, edit, changeSetup, dismiss };
}

function useSaving({ source, setup, name, example, draftId: id }: Opened): SaveState {
  const [hasFailed, setHasFailed] = useState(false);
  useEffect(() => {
    Object.assign(tab, { open: id ?? example?.id, setup });
    if (id === undefined || !tab.ownDrafts.includes(id)) return;
    saveDraft({ id, source, setup, name }).then(
      () => setHasFailed(false),
      () => setHasFailed(true),
    );
  }, [id, source, setup, name, example]);
  if (id === undefined) return "unchanged";
  return hasFailed ? "failed" : "saved";
}
