import type { RunPlan } from "./state";

const isCount = (value: unknown): value is number =>
  Number.isSafeInteger(value) && (value as number) >= 0;

const MOST_LINES = 2 ** 31;

/** A plan without what makes no sense, as one from a link may have. */
export function checked(plan: RunPlan): RunPlan {
  return {
    ...plan,
    input: plan.input.filter((piece) => piece === null || typeof piece === "string"),
    startTime: isCount(plan.startTime) ? plan.startTime : 0,
    step: isCount(plan.step) ? plan.step : 0,
    lines: plan.lines.filter((line) => isCount(line) && line < MOST_LINES),
    addresses: plan.addresses.filter(isCount),
    watches: plan.watches.filter(
      (watch) => typeof watch?.name === "string" && isCount(watch.address) && isCount(watch.size),
    ),
  };
}

export const toggled = <Item>(items: Item[], item: Item) =>
  items.includes(item) ? items.filter((other) => other !== item) : [...items, item];

export const hexOf = (byte: number) => byte.toString(16).padStart(2, "0");
