// What the compiler lays over the source: a colour for each line that has code, the line that is
// about to run, and problems. All of it moves with the text until the next answer replaces it.

import type { Diagnostic } from "@codemirror/lint";
import { type Range, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import type { Problem } from "../core/types/Problem";
import type { Build } from "../core/useCompilation";
import { commandOf } from "../listing/column";
import { hueClass } from "../listing/hue";

function layer() {
  const replace = StateEffect.define<DecorationSet>();
  const field = StateField.define<DecorationSet>({
    create: () => Decoration.none,
    update: (decorations, { effects, changes }) =>
      effects.find((effect) => effect.is(replace))?.value ?? decorations.map(changes),
    provide: (self) => EditorView.decorations.from(self),
  });
  return { field, show: (ranges: Range<Decoration>[]) => replace.of(Decoration.set(ranges)) };
}

const colours = layer();
const next = layer();

export const decorationFields = [colours.field, next.field];

export function showMarks(text: Text, { columns, output }: Build, withNotes: boolean) {
  const inText = output.lines.filter(({ line }) => line <= text.lines);
  return colours.show(
    inText.map(({ line, goneIn }) => {
      const column = withNotes && goneIn !== null ? columns[goneIn] : undefined;
      const attributes = column && { "data-note": `no code at ${commandOf(column)}` };
      return Decoration.line({ class: hueClass(line), attributes }).range(text.line(line).from);
    }),
  );
}

export function showNextLine(position: number | undefined) {
  return next.show(
    position === undefined ? [] : [Decoration.line({ class: "is-next" }).range(position)],
  );
}

export function diagnosticsOf({ isError, message, place, related, help }: Problem): Diagnostic[] {
  const text = [message, place.label, help].filter(Boolean).join("\n");
  return [
    { from: place.from, to: place.to, severity: isError ? "error" : "warning", message: text },
    ...related.map(
      ({ from, to, label }): Diagnostic => ({ from, to, severity: "hint", message: label }),
    ),
  ];
}
