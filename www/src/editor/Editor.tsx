import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { Compartment, StateEffect } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLine,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { type Ref, useEffect, useEffectEvent, useImperativeHandle, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { Place } from "../core/types/Place";
import type { Problem } from "../core/types/Problem";
import type { Source } from "../core/types/Source";
import type { Build } from "../core/useCompilation";
import { breakpointGutter, showBreakpoints } from "./breakpoints";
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
  build: Build | undefined;
  withNotes: boolean;
  nextLine: number | undefined;
  /** Undefined hides them. */
  breakpoints: number[] | undefined;
  onBreakpoints(lines: number[]): void;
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
  keymap.of([...defaultKeymap, ...historyKeymap, { key: "Mod-f", run: openSearch }, indentWithTab]),
  EditorView.contentAttributes.of({ "aria-label": "Source code", tabindex: "0" }),
  decorationFields,
  languageSlot.of([]),
];

export function Editor(props: Props) {
  const { ref, source, problems, build, withNotes, nextLine } = props;
  const host = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<EditorView>();

  const onEdit = useEffectEvent(props.onEdit);
  const onLine = useEffectEvent(props.onLine);
  const onBreakpoints = useEffectEvent(props.onBreakpoints);
  const create = useEffectEvent(() => {
    const listener = EditorView.updateListener.of(({ state, docChanged, selectionSet }) => {
      if (docChanged || selectionSet) onLine(state.doc.lineAt(state.selection.main.head).number);
      // At once, or the compiler would wait for the next frame to hear of it.
      if (docChanged) flushSync(() => onEdit(state.doc.toString()));
    });
    const parent = host.current ?? undefined;
    const created = new EditorView({
      doc: source.text,
      extensions: [breakpointGutter((lines) => onBreakpoints(lines)), BASICS, listener],
      parent,
    });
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

  const hasHadProblems = useRef(false);
  useEffect(() => {
    hasHadProblems.current ||= Boolean(problems?.length);
    if (!view || !problems || !hasHadProblems.current) return;
    const { doc } = view.state;
    import("@codemirror/lint").then(({ setDiagnostics }) => {
      const fitting = problems.flatMap(diagnosticsOf).filter(({ to }) => to <= doc.length);
      if (view.state.doc === doc) view.dispatch(setDiagnostics(view.state, fitting));
    });
  }, [view, problems]);

  useEffect(() => {
    if (build) view?.dispatch({ effects: showMarks(view.state.doc, build, withNotes) });
  }, [view, build, withNotes]);

  useEffect(() => {
    if (!view) return;
    const position = nextLine === undefined ? undefined : lineStart(view, nextLine);
    view.dispatch({ effects: showNextLine(position) });
    // The cursor, and with it the highlight, follows a run unless the reader is typing.
    if (nextLine !== undefined && !view.hasFocus) goToLine(view, nextLine);
  }, [view, nextLine]);

  const { breakpoints } = props;
  useEffect(() => {
    if (breakpoints) view?.dispatch({ effects: showBreakpoints(view.state.doc, breakpoints) });
  }, [view, breakpoints]);

  return <div className={breakpoints ? "editor can-stop" : "editor"} ref={host} />;
}

const searchable = new WeakSet<EditorView>();

/** Searching is loaded when it is first wanted. */
function openSearch(view: EditorView) {
  import("@codemirror/search").then(({ openSearchPanel, searchKeymap }) => {
    if (!searchable.has(view))
      view.dispatch({ effects: StateEffect.appendConfig.of(keymap.of(searchKeymap)) });
    searchable.add(view);
    openSearchPanel(view);
  });
  return true;
}

function lineStart({ state: { doc } }: EditorView, line: number) {
  return doc.line(Math.max(1, Math.min(line, doc.lines))).from;
}

function goToLine(view: EditorView, line: number) {
  view.dispatch({ selection: { anchor: lineStart(view, line) }, scrollIntoView: true });
}
