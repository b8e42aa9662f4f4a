// Colouring and indentation. Whether a program is right is for the compiler to say.

import { HighlightStyle, indentUnit, StreamLanguage } from "@codemirror/language";
import { c, clike } from "@codemirror/legacy-modes/mode/clike";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";
import { assembly } from "../assembly/highlighting";
import type { Language } from "../core/types/Language";

const words = (list: string) => Object.fromEntries(list.split(" ").map((word) => [word, true]));

const toy = clike({
  name: "toy",
  keywords: words("fun let if else while return break continue"),
  blockKeywords: words("if else while"),
  builtin: words("print input exit"),
  atoms: words("true false"),
  indentStatements: false,
});

const ir = clike({
  name: "ir",
  keywords: words(
    "function data goto if else switch return call phi load store select unreachable",
  ),
  types: words("i8 i16 i32 i64 ptr f32 f64"),
  atoms: words("undefined"),
  indentStatements: false,
});

export const LANGUAGES: Record<Language, { title: string; support: Extension }> = {
  toy: { title: "Toy", support: [StreamLanguage.define(toy), indentUnit.of("  ")] },
  c: { title: "C", support: [StreamLanguage.define(c), indentUnit.of("    ")] },
  assembly: {
    title: "Assembly",
    support: [StreamLanguage.define(assembly), indentUnit.of("    ")],
  },
  ir: { title: "IR", support: [StreamLanguage.define(ir), indentUnit.of("    ")] },
};

export const highlightStyle = HighlightStyle.define([
  { tag: [tags.keyword, tags.meta], class: "token-keyword" },
  { tag: [tags.typeName, tags.standard(tags.variableName)], class: "token-name" },
  { tag: [tags.number, tags.atom, tags.bool], class: "token-number" },
  { tag: tags.string, class: "token-string" },
  { tag: tags.comment, class: "token-comment" },
]);
