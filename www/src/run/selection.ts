import { createContext } from "react";
import type { Holder } from "../core/types/Holder";

/** The value that the reader has picked, to ask about it. */
export interface Selection {
  name: string;
  place: Holder;
}

export const Selecting = createContext<{ selected?: Selection; select(chosen: Selection): void }>({
  select() {},
});
