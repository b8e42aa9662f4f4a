import { useCallback, useEffect, useEffectEvent, useState, useSyncExternalStore } from "react";

/** The style sheets have the same width. */
const phone = matchMedia("(max-width: 760px)");

function watchPhone(notify: () => void) {
  phone.addEventListener("change", notify);
  return () => phone.removeEventListener("change", notify);
}

export const useIsPhone = () => useSyncExternalStore(watchPhone, () => phone.matches);

/** The value, once it has stayed the same for a while. */
export function useSettled<Value>(value: Value, milliseconds: number): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return milliseconds === 0 ? value : settled;
}

/** State that starts again whenever `owner` changes. */
export function useStateFor<Value>(owner: unknown, initial: Value) {
  const [state, setState] = useState({ owner, value: initial });
  const set = useCallback(
    (value: Value) =>
      setState((before) =>
        before.owner === owner && before.value === value ? before : { owner, value },
      ),
    [owner],
  );
  return [state.owner === owner ? state.value : initial, set] as const;
}

/** Takes a file that is dropped anywhere on the page, and tells whether one is held over it. */
export function useFileDrop(onFile: ((file: File) => void) | undefined): boolean {
  const [isOver, setIsOver] = useState(false);
  const handle = useEffectEvent((event: DragEvent) => {
    if (!onFile || !event.dataTransfer?.types.includes("Files")) return;
    // Or the browser would show the file, and the editor insert it.
    event.preventDefault();
    event.stopPropagation();
    setIsOver(event.type === "dragover" || event.relatedTarget !== null);
    const [file] = event.dataTransfer.files;
    if (event.type === "drop" && file) onFile(file);
  });
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, (event) => handle(event), { capture: true, signal: listening.signal });
    }
    return () => listening.abort();
  }, []);
  return isOver;
}
