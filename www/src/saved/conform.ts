/**
 * The defaults, with those parts of `given` that have the same shape. It makes a whole state of one
 * that comes from storage, an example or a link, and so may be partial, old or nonsense.
 * A default of null takes any value, and an empty list any items. Other lists take the shape of
 * their first item, and stay non-empty.
 */
export function conform<State>(defaults: State, given: unknown): State {
  if (defaults === null) return (given ?? null) as State;
  if (Array.isArray(defaults)) {
    if (!Array.isArray(given)) return defaults;
    if (defaults.length === 0) return given as State;
    return given.length ? (given.map((item) => conform(defaults[0], item)) as State) : defaults;
  }
  if (typeof given !== typeof defaults || given === null) return defaults;
  if (typeof defaults !== "object") return given as State;
  const parts = Object.entries(defaults).map(([key, part]) => [
    key,
    conform(part, (given as Record<string, unknown>)[key]),
  ]);
  return Object.fromEntries(parts);
}
