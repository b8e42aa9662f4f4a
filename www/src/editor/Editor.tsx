import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Compartment } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLine,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { type Ref, useEffect, useEffectEvent, useImperativeHandle, useRef, useState } from "react";
import type { LineMark } from "../core/types/LineMark";
import type { Place } from "../core/types/Place";
import type { Problem } from "../core/types/Problem";
import type { Source } from "../core/types/Source";
import { decorationFields, diagnosticsOf, showMarks, showNextLine } from "./decorations";
import { highlightStyle, LANGUAGES } from "./languages";

export interface EditorHandle {
  goToLine(line: number): void;
  select(place: Place): void;
}

interface Props {
  ref: Ref<EditorHandle>;
  /** Its text and the line are read once: give the editor a new key for another document. */
  source: Source;
  line: number;
  /** These two are undefined while the compiler has not seen the present text. */
  problems: Problem[] | undefined;
  marks: LineMark[] | undefined;
  withNotes: boolean;
  nextLine: number | undefined;
  onEdit(text: string): void;
  onLine(line: number): void;
}

const languageSlot = new Compartment();

const BASICS = [
  lineNumbers(),
  highlightActiveLine(),
  highlightActiveLineGutter(),
  highlightSpecialChars(),
  history(),
  indentOnInput(),
  bracketMatching(),
  syntaxHighlighting(highlightStyle),
  keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, indentWithTab]),
  EditorView.contentAttributes.of({ "aria-label": "Source code", tabindex: "0" }),
  decorationFields,
  languageSlot.of([]),
];

export function Editor(props: Props) {
  const { ref, source, problems, marks, withNotes, nextLine } = props;
  const host = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<EditorView>();

  const onEdit = useEffectEvent(props.onEdit);
  const onLine = useEffectEvent(props.onLine);
  const create = useEffectEvent(() => {
    const listener = EditorView.updateListener.of(({ state, docChanged, selectionSet }) => {
      if (docChanged) onEdit(state.doc.toString());
      if (docChanged || selectionSet) onLine(state.doc.lineAt(state.selection.main.head).number);
    });
    const parent = host.current ?? undefined;
    const created = new EditorView({ doc: source.text, extensions: [BASICS, listener], parent });
    goToLine(created, props.line);
    return created;
  });
  useEffect(() => {
    const created = create();
    setView(created);
    return () => created.destroy();
  }, []);

  useImperativeHandle(ref, () => ({
    goToLine: (line) => view && goToLine(view, line),
    select({ from }) {
      const anchor = Math.min(from, view?.state.doc.length ?? 0);
      view?.dispatch({ selection: { anchor }, scrollIntoView: true });
      view?.focus();
    },
  }));

  useEffect(() => {
    view?.dispatch({ effects: languageSlot.reconfigure(LANGUAGES[source.language].support) });
  }, [view, source.language]);

  useEffect(() => {
    if (!view || !problems) return;
    const fitting = problems.flatMap(diagnosticsOf).filter(({ to }) => to <= view.state.doc.length);
    view.dispatch(setDiagnostics(view.state, fitting));
  }, [view, problems]);

  useEffect(() => {
    if (marks) view?.dispatch({ effects: showMarks(view.state.doc, marks, withNotes) });
  }, [view, marks, withNotes]);

  useEffect(() => {
    if (!view) return;
    const position = nextLine === undefined ? undefined : lineStart(view, nextLine);
    view.dispatch({ effects: showNextLine(position) });
    // The cursor, and with it the highlight, follows a run unless the reader is typing.
    if (nextLine !== undefined && !view.hasFocus) goToLine(view, nextLine);
  }, [view, nextLine]);

  return <div className="editor" ref={host} />;
}

function lineStart({ state: { doc } }: EditorView, line: number) {
  return doc.line(Math.min(line, doc.lines)).from;
}

function goToLine(view: EditorView, line: number) {
  view.dispatch({ selection: { anchor: lineStart(view, line) }, scrollIntoView: true });
}
