const HUES = 8;

/** The colour that a source line shares with its instructions. */
export const hueClass = (line: number) => `linked hue-${line % HUES}`;
