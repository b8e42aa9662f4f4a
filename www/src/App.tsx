// The page: the editor on the left, and one view on the right. On a phone they are tabs.

import { useCallback, useRef, useState } from "react";
import { Group, Panel, Separator } from "react-resizable-panels";
import { AddColumn } from "./compare/CompareView";
import type { Catalog } from "./core/types/Catalog";
import type { Language } from "./core/types/Language";
import type { Source } from "./core/types/Source";
import { useCompilation } from "./core/useCompilation";
import type { EditorHandle } from "./editor/Editor";
import { SourcePane } from "./editor/SourcePane";
import { EXAMPLES, isRecognizable } from "./saved/examples";
import { IS_EMBED } from "./saved/links";
import { fromExample, fromFile, fromSource, type Start } from "./saved/opening";
import { withoutLevels } from "./saved/setup";
import { useDocument } from "./saved/useDocument";
import { Hint, NoticeBar } from "./shell/banners";
import { Choice } from "./shell/Choice";
import { EmbedHeader, Header } from "./shell/Header";
import { useFileDrop, useIsPhone, useStateFor } from "./shell/hooks";
import { classes } from "./shell/text";
import { ViewHost } from "./shell/ViewHost";
import { VIEWS, type View, type ViewStates } from "./views";

const TABS = Object.entries(VIEWS).map(([view, { title }]) => [view as View, title] as const);

export function App({ catalog, start }: { catalog: Catalog; start: Start }) {
  const { current, notice, saveState, open, edit, changeSetup, dismiss } = useDocument(start);
  const { key, source, example, setup } = current;
  const { view, views } = setup;
  const { columns } = views.compare;
  const isComparing = view === "compare";
  const { checked, build, isStale, failure } = useCompilation(key, source, columns, isComparing);
  const [line, setLine] = useStateFor(key, current.line);
  const [nextLine, setNextLine] = useState<number>();
  const [phoneShowsSource, setPhoneShowsSource] = useStateFor(key, !current.isLink || isComparing);
  const isPhone = useIsPhone();
  const editor = useRef<EditorHandle>(null);

  const goToLine = useCallback((chosen: number) => editor.current?.goToLine(chosen), []);
  const openSource = useCallback((other: Source) => open(fromSource(other)), [open]);
  const changeView = useCallback(
    <Name extends View>(name: Name, changes: Partial<ViewStates[Name]>) =>
      changeSetup((before) => ({
        ...before,
        views: { ...before.views, [name]: { ...before.views[name], ...changes } },
      })),
    [changeSetup],
  );
  const show = useCallback(
    <Name extends View>(name: Name, changes?: Partial<ViewStates[Name]>) => {
      if (changes) changeView(name, changes);
      changeSetup((before) => ({ ...before, view: name }));
    },
    [changeView, changeSetup],
  );

  const openFile = (file: File) => fromFile(file, source.language, catalog).then(open);
  const isDropping = useFileDrop(IS_EMBED ? undefined : openFile);

  /** The reader's own text stays. An untouched example gives way to one in the other language. */
  function changeLanguage(language: Language) {
    if (language === source.language) return;
    const counterpart = EXAMPLES.find((other) => other.source.language === language);
    if (source === example?.source && counterpart) open(fromExample(counterpart));
    else if (source.text === "") openSource({ language, text: "" });
    else {
      edit({ ...source, language });
      if (language === "assembly") changeSetup(withoutLevels);
    }
  }

  const isCurrent = build?.source === source;
  const sourcePane = (
    <SourcePane
      key={key}
      editor={editor}
      languages={catalog.languages}
      name={current.name}
      saveState={saveState}
      checked={checked}
      source={source}
      line={line}
      build={isCurrent ? build : undefined}
      withNotes={isComparing}
      nextLine={isCurrent ? nextLine : undefined}
      breakpoints={view === "run" ? views.run.plan.lines : undefined}
      onBreakpoints={(lines) => changeView("run", { plan: { ...views.run.plan, lines } })}
      onEdit={(text) => edit({ ...source, text })}
      onLanguage={changeLanguage}
      onLine={setLine}
    />
  );

  const viewPane = (
    <div className={classes("view", isStale && "is-stale")}>
      {build?.documentKey === key && (
        <ViewHost
          key={`${key} ${view}`}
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
          onOpen={openSource}
        />
      )}
      {!checked && !failure && <p className="notice is-late">Loading…</p>}
      {isStale && (
        <StaleNote
          hasOutput={build !== undefined}
          failure={failure}
          hasFlags={columns.some(({ flags }) => flags)}
          onReset={() => changeSetup(({ view }) => fromSource(source, { view }).setup)}
        />
      )}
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
          if (chosen !== "source") show(chosen);
        }}
      />
      {isComparing && !showsSource && (
        <AddColumn
          catalog={catalog}
          state={views.compare}
          onState={(changes) => changeView("compare", changes)}
        />
      )}
    </nav>
  );

  const header = { current, line, onOpen: open };
  return (
    <>
      {IS_EMBED ? (
        <EmbedHeader {...header} />
      ) : (
        <Header {...header} onFile={openFile} onSetup={changeSetup} />
      )}
      <main className={classes(isDropping && "is-dropping")}>
        {isPhone && tabs}
        {notice && <NoticeBar notice={notice} onOpen={open} onDismiss={dismiss} />}
        {example && isRecognizable(example, source.text) && (showsSource || !isPhone) && (
          <Hint example={example} onOpen={open} />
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

interface StaleProps {
  hasOutput: boolean;
  failure: string | undefined;
  /** They may be what causes the errors. */
  hasFlags: boolean;
  onReset(): void;
}

function StaleNote({ hasOutput, failure, hasFlags, onReset }: StaleProps) {
  const cause = failure
    ? `The compiler failed on this source with these options (${failure}). Your next edit restarts it.`
    : "The source has errors.";
  return (
    <p className="stale-note" role="status">
      {cause} {hasOutput && "This is the last code that compiled."}{" "}
      {(failure || (hasFlags && !hasOutput)) && (
        <button type="button" className="link" onClick={onReset}>
          Reset the options
        </button>
      )}
    </p>
  );
}
