import { ChevronDown, FilePlus, Moon, Trash2 } from "lucide-react";
import { Fragment, useState } from "react";
import type { Language } from "../core/types/Language";
import { LANGUAGES } from "../editor/languages";
import { type Draft, deleteDraft, listDrafts } from "../saved/drafts";
import { EXAMPLES, type Example } from "../saved/examples";
import { type Settings, setupFrom } from "../saved/settings";
import { fromDraft, fromExample, type Opened } from "../saved/useDocument";
import { VIEWS } from "../views";
import { Help } from "./Help";
import { Menu } from "./Menu";

interface Props {
  languages: Language[];
  current: Opened;
  theme: Settings["theme"];
  onOpen(opened: Opened): void;
  onTheme(theme: Settings["theme"]): void;
}

export function Header({ languages, current, theme, onOpen, onTheme }: Props) {
  function switchTheme() {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const other = (theme ?? system) === "dark" ? "light" : "dark";
    onTheme(other === system ? undefined : other);
  }
  return (
    <header className="masthead">
      <h1>
        <img src="./icon.svg" alt="" /> toyc
      </h1>
      <ExampleMenu languages={languages} current={current} onOpen={onOpen} />
      <DraftMenu current={current} onOpen={onOpen} />
      <p className="tagline">An optimizing compiler that shows its work</p>
      <button
        type="button"
        className="icon"
        aria-label="Switch between light and dark"
        title="Light or dark"
        onClick={switchTheme}
      >
        <Moon />
      </button>
      <Help />
    </header>
  );
}

const dropDown = (text: string) => (
  <>
    {text} <ChevronDown />
  </>
);

function ExampleMenu({
  languages,
  current,
  onOpen,
}: Pick<Props, "languages" | "current" | "onOpen">) {
  const item = (example: Example) => (
    <button
      key={example.id}
      type="button"
      aria-current={example === current.example}
      onClick={() => onOpen(fromExample(example))}
    >
      {example.title} <small>{VIEWS[setupFrom(example).view].title}</small>
    </button>
  );
  return (
    <Menu name="Examples" className="quiet" label={dropDown("Examples")}>
      {languages.map((language) => (
        <Fragment key={language}>
          <h2>{LANGUAGES[language].title}</h2>
          {EXAMPLES.filter(({ source }) => source.language === language).map(item)}
        </Fragment>
      ))}
    </Menu>
  );
}

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function DraftMenu({ current, onOpen }: Pick<Props, "current" | "onOpen">) {
  const [drafts, setDrafts] = useState<Draft[]>([]);
  const refresh = () => listDrafts().then(setDrafts, () => setDrafts([]));
  function remove(draft: Draft) {
    if (confirm(`Delete the draft "${titleOf(draft)}"?`)) deleteDraft(draft.id).then(refresh);
  }
  return (
    <Menu name="Drafts" className="quiet" label={dropDown("Drafts")} onOpen={refresh}>
      <button type="button" onClick={() => onOpen({ source: { ...current.source, text: "" } })}>
        New program <FilePlus />
      </button>
      {drafts.length === 0 && <p>What you type is saved here, in this browser.</p>}
      {drafts.map((draft) => (
        <div className="draft" key={draft.id}>
          <button
            type="button"
            aria-current={draft.id === current.draftId}
            onClick={() => onOpen(fromDraft(draft))}
          >
            <code>{titleOf(draft)}</code>
            <small>
              {LANGUAGES[draft.source.language].title} · {WHEN.format(draft.savedAt)}
            </small>
          </button>
          {draft.id !== current.draftId && (
            <button
              type="button"
              className="icon"
              aria-label={`Delete ${titleOf(draft)}`}
              data-stays
              onClick={() => remove(draft)}
            >
              <Trash2 />
            </button>
          )}
        </div>
      ))}
    </Menu>
  );
}

/** Its first line that is not blank or a directive. */
function titleOf({ source }: Draft): string {
  return source.text.match(/^[ \t]*([^\s#].{0,59})/mu)?.[1] ?? "(empty)";
}
