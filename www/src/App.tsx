// The page: the editor on the left, and one view on the right. On a phone they are tabs.

import { Lightbulb } from "lucide-react";
import { useEffect, useRef, useState, useSyncExternalStore } from "react";
import { Group, Panel, Separator } from "react-resizable-panels";
import { AddColumn, CompareView } from "./compare/CompareView";
import type { Catalog } from "./core/types/Catalog";
import type { Language } from "./core/types/Language";
import { useCompilation } from "./core/useCompilation";
import type { EditorHandle } from "./editor/Editor";
import { SourcePane } from "./editor/SourcePane";
import { Run } from "./run/Run";
import { RunView } from "./run/RunView";
import { EXAMPLES, isRecognizable } from "./saved/examples";
import { type Settings, settingsFor, useSettings, type View } from "./saved/settings";
import { fromExample, type Opened, useDocument } from "./saved/useDocument";
import { Choice } from "./shell/Choice";
import { Header } from "./shell/Header";
import { useIsPhone } from "./shell/hooks";
import { Prose } from "./shell/Prose";
import { classes } from "./shell/text";

interface Props {
  catalog: Catalog;
  first: Opened;
  saved: Settings;
}

const VIEWS: [View, string][] = [
  ["compare", "Compare"],
  ["run", "Run"],
];

export function App({ catalog, first, saved }: Props) {
  const [settings, changeSettings] = useSettings(saved);
  const { current, saveState, open, edit } = useDocument(first);
  const { source, example } = current;
  const { view, columns, runColumn } = settings;
  const { checked, build, isStale, failure } = useCompilation(current.key, source, columns);
  const [line, setLine] = useState(example?.line ?? 1);
  const editor = useRef<EditorHandle>(null);
  const isPhone = useIsPhone();
  const [phoneShowsSource, setPhoneShowsSource] = useState(true);

  const [run] = useState(() => new Run());
  const snapshot = useSyncExternalStore(run.subscribe, () => run.snapshot);
  const runnable = view === "run" ? build?.source : undefined;
  useEffect(() => {
    if (runnable) run.load(runnable, runColumn.level, runColumn.switches);
    else run.stop();
  }, [run, runnable, runColumn]);

  function openDocument(opened: Opened) {
    open(opened);
    setLine(opened.example?.line ?? 1);
    setPhoneShowsSource(true);
    if (opened.example) changeSettings(settingsFor(opened.example, settings));
  }

  /** The reader's own text stays. An untouched example gives way to one in the other language. */
  function changeLanguage(language: Language) {
    if (language === source.language) return;
    const counterpart = EXAMPLES.find((other) => other.source.language === language);
    if (source === example?.source && counterpart) openDocument(fromExample(counterpart));
    else if (source.text === "") openDocument({ source: { language, text: "" } });
    else edit({ ...source, language });
  }

  const isCurrent = build?.source === source;
  const sourcePane = (
    <SourcePane
      key={current.key}
      editor={editor}
      languages={catalog.languages}
      saveState={saveState}
      checked={checked}
      source={source}
      line={line}
      marks={isCurrent ? build.output.lines : undefined}
      withNotes={view === "compare"}
      nextLine={(runnable && isCurrent && snapshot.moment?.line) || undefined}
      onEdit={(text) => edit({ ...source, text })}
      onLanguage={changeLanguage}
      onLine={setLine}
    />
  );

  const linked = { catalog, line, onLine: (chosen: number) => editor.current?.goToLine(chosen) };
  const chosenColumns = {
    columns,
    onColumns: (columns: Settings["columns"]) => changeSettings({ columns }),
  };
  const viewPane = (
    <div className={classes("view", isStale && "is-stale")}>
      {view === "compare" && <CompareView {...linked} {...chosenColumns} build={build} />}
      {runnable && (
        <RunView
          {...linked}
          run={run}
          snapshot={snapshot}
          column={runColumn}
          onColumn={(runColumn) => changeSettings({ runColumn })}
        />
      )}
      {isStale && <StaleNote hasOutput={build !== undefined} failure={failure} />}
    </div>
  );

  const showsSource = isPhone && phoneShowsSource;
  const tabs = (
    <nav className="bar view-bar">
      <Choice<View | "source">
        label="View"
        className="tabs"
        options={isPhone ? [["source", "Source"], ...VIEWS] : VIEWS}
        value={showsSource ? "source" : view}
        onChange={(chosen) => {
          setPhoneShowsSource(chosen === "source");
          if (chosen !== "source") changeSettings({ view: chosen });
        }}
      />
      {view === "compare" && !showsSource && <AddColumn catalog={catalog} {...chosenColumns} />}
    </nav>
  );

  return (
    <>
      <Header
        languages={catalog.languages}
        current={current}
        theme={settings.theme}
        onOpen={openDocument}
        onTheme={(theme) => changeSettings({ theme })}
      />
      <main>
        {isPhone && tabs}
        {example && isRecognizable(example, source.text) && (showsSource || !isPhone) && (
          <p className="hint">
            <Lightbulb />
            <span>
              <b>{example.title}</b> <Prose text={example.hint} />
            </span>
          </p>
        )}
        {isPhone ? (
          <>
            <div className="phone-pane" hidden={!showsSource}>
              {sourcePane}
            </div>
            {!showsSource && viewPane}
          </>
        ) : (
          <Group className="workspace">
            <Panel defaultSize="30%" minSize={200}>
              {sourcePane}
            </Panel>
            <Separator className="separator" aria-label="Resize the editor" />
            <Panel minSize={320} className="view-side">
              {tabs}
              {viewPane}
            </Panel>
          </Group>
        )}
      </main>
    </>
  );
}

function StaleNote({ hasOutput, failure }: { hasOutput: boolean; failure: string | undefined }) {
  const cause = failure
    ? `The compiler failed on this source (${failure}). Your next edit restarts it.`
    : "The source has errors.";
  return (
    <p className="stale-note" role="status">
      {cause} {hasOutput && "This is the last code that compiled."}
    </p>
  );
}
