// The programs in fixtures/examples, each described by the JSON file of the same name.
// course.json puts some of them in order.

import chapters from "../../../fixtures/examples/course.json";
import type { Language } from "../core/types/Language";
import type { Source } from "../core/types/Source";
import type { LooseSetup } from "./setup";

interface Description extends LooseSetup {
  title: string;
  hint: string;
  line: number;
}

export interface Example extends Description {
  id: string;
  source: Source;
}

/** Whether enough of an example is left in a text for its hint to be about that text. */
export function isRecognizable(example: Example, text: string): boolean {
  const lines = example.source.text.split("\n").filter((line) => /\w/.test(line));
  return lines.filter((line) => text.includes(line)).length > lines.length / 2;
}

const descriptions = import.meta.glob<Description>("../../../fixtures/examples/*.json", {
  eager: true,
  import: "default",
});
const programs = import.meta.glob<string>("../../../fixtures/examples/*.{toy,c,ir,s}", {
  eager: true,
  import: "default",
  query: "?raw",
});

export const EXAMPLES: Example[] = Object.entries(programs).flatMap(([path, text]) => {
  const dot = path.lastIndexOf(".");
  const description = descriptions[`${path.slice(0, dot)}.json`];
  const extension = path.slice(dot + 1);
  const source = { language: (extension === "s" ? "assembly" : extension) as Language, text };
  return description ? [{ ...description, id: path.slice(path.lastIndexOf("/") + 1), source }] : [];
});

export const CHAPTERS = chapters.map(({ title, lessons }) => ({
  title,
  lessons: lessons.flatMap((name) => EXAMPLES.filter(({ id }) => id.startsWith(`${name}.`))),
}));

export const COURSE = CHAPTERS.flatMap(({ lessons }) => lessons);
