// A gutter of breakpoints, which move with the text.

import { RangeSet, StateEffect, StateField, type Text } from "@codemirror/state";
import { EditorView, GutterMarker, gutter } from "@codemirror/view";

class Dot extends GutterMarker {
  override elementClass = "has-breakpoint";
  /** It stays with the line's text when a new line is put in front. */
  override startSide = 1;
  override endSide = 1;
}

const DOT = new Dot();
const replace = StateEffect.define<RangeSet<GutterMarker>>();

const field = StateField.define<RangeSet<GutterMarker>>({
  create: () => RangeSet.empty,
  update: (dots, { effects, changes }) =>
    effects.find((effect) => effect.is(replace))?.value ?? dots.map(changes),
});

export function showBreakpoints(text: Text, lines: number[]) {
  const inText = lines.filter((line) => Number.isInteger(line) && line > 0 && line <= text.lines);
  const dots = inText.map((line) => DOT.range(text.line(line).from));
  return replace.of(RangeSet.of(dots, true));
}

function linesOf({ state }: EditorView) {
  const lines = new Set<number>();
  state.field(field).between(0, state.doc.length, (from) => {
    lines.add(state.doc.lineAt(from).number);
  });
  return lines;
}

export function breakpointGutter(onChange: (lines: number[]) => void) {
  function click(view: EditorView, { from }: { from: number }) {
    const lines = linesOf(view);
    const { number } = view.state.doc.lineAt(from);
    if (!lines.delete(number)) lines.add(number);
    onChange([...lines]);
    return true;
  }
  return [
    field,
    gutter({
      class: "breakpoints",
      markers: (view) => view.state.field(field),
      renderEmptyElements: true,
      domEventHandlers: { click },
    }),
    EditorView.updateListener.of(({ view, docChanged, startState }) => {
      if (docChanged && startState.field(field).size > 0) onChange([...linesOf(view)]);
    }),
  ];
}
