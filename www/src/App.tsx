// The page: the editor on the left, and one view on the right. On a phone they are tabs.

import { Lightbulb } from "lucide-react";
import { useCallback, useRef, useState } from "react";
import { Group, Panel, Separator } from "react-resizable-panels";
import { AddColumn } from "./compare/CompareView";
import type { Catalog } from "./core/types/Catalog";
import type { Language } from "./core/types/Language";
import { useCompilation } from "./core/useCompilation";
import type { EditorHandle } from "./editor/Editor";
import { SourcePane } from "./editor/SourcePane";
import { EXAMPLES, isRecognizable } from "./saved/examples";
import { type Settings, setupFrom, useSettings } from "./saved/settings";
import { fromExample, type Opened, useDocument } from "./saved/useDocument";
import { Choice } from "./shell/Choice";
import { Header } from "./shell/Header";
import { useIsPhone } from "./shell/hooks";
import { Prose } from "./shell/Prose";
import { classes } from "./shell/text";
import { ViewHost } from "./shell/ViewHost";
import { VIEWS, type View, type ViewStates } from "./views";

interface Props {
  catalog: Catalog;
  first: Opened;
  saved: Settings;
}

const TABS = Object.entries(VIEWS).map(([view, { title }]) => [view as View, title] as const);

export function App({ catalog, first, saved }: Props) {
  const { settings, change: changeSettings, changeView } = useSettings(saved);
  const { current, saveState, open, edit } = useDocument(first);
  const { source, example } = current;
  const { view, views } = settings;
  const { columns } = views.compare;
  const { checked, build, isStale, failure } = useCompilation(current.key, source, columns);
  const [line, setLine] = useState(example?.line ?? 1);
  const editor = useRef<EditorHandle>(null);
  const isPhone = useIsPhone();
  const [phoneShowsSource, setPhoneShowsSource] = useState(true);

  const [nextLine, setNextLine] = useState<number>();

  const goToLine = useCallback((chosen: number) => editor.current?.goToLine(chosen), []);
  const show = useCallback(
    <Name extends View>(shown: Name, changes: Partial<ViewStates[Name]>) => {
      changeView(shown, changes);
      changeSettings({ view: shown });
    },
    [changeView, changeSettings],
  );

  function openDocument(opened: Opened) {
    open(opened);
    setLine(opened.example?.line ?? 1);
    setPhoneShowsSource(true);
    if (opened.example) changeSettings(setupFrom(opened.example));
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
      nextLine={isCurrent ? nextLine : undefined}
      onEdit={(text) => edit({ ...source, text })}
      onLanguage={changeLanguage}
      onLine={setLine}
    />
  );

  const viewPane = (
    <div className={classes("view", isStale && "is-stale")}>
      {build?.documentKey === current.key && (
        <ViewHost
          key={current.key}
          view={view}
          catalog={catalog}
          source={build.source}
          build={build}
          state={views[view]}
          views={views}
          line={line}
          onChange={changeView}
          onLine={goToLine}
          onNextLine={setNextLine}
          onShow={show}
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
        options={isPhone ? [["source", "Source"], ...TABS] : TABS}
        value={showsSource ? "source" : view}
        onChange={(chosen) => {
          setPhoneShowsSource(chosen === "source");
          if (chosen !== "source") changeSettings({ view: chosen });
        }}
      />
      {view === "compare" && !showsSource && (
        <AddColumn
          catalog={catalog}
          state={views.compare}
          onState={(changes) => changeView("compare", changes)}
        />
      )}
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
