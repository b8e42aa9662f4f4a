import { useEffect, useState, useSyncExternalStore } from "react";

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
