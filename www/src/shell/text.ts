export const classes = (...names: (string | false | null)[]) => names.filter(Boolean).join(" ");

export const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** For lists whose items have no identity but their place, which then serves as their key. */
export const numbered = <Item>(items: Item[]) => [...items.entries()];
