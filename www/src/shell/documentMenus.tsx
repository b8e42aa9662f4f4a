// The menus that open a document.

import { ChevronDown, FilePlus, FolderOpen, Trash2 } from "lucide-react";
import { useRef, useState } from "react";
import { LANGUAGES } from "../editor/languages";
import { type Draft, deleteDraft, listDrafts, titleOf } from "../saved/drafts";
import { CHAPTERS, COURSE, EXAMPLES, type Example } from "../saved/examples";
import { fromDraft, fromExample, fromSource, type Opened } from "../saved/opening";
import { VIEWS, type View } from "../views";
import { Menu } from "./Menu";

interface Props {
  current: Opened;
  onOpen(opened: Opened): void;
}

const dropDown = (text: string) => (
  <>
    {text} <ChevronDown />
  </>
);

const MORE = { title: "More", lessons: EXAMPLES.filter((example) => !COURSE.includes(example)) };

export function ExampleMenu({ current, onOpen }: Props) {
  const item = (example: Example) => (
    <button
      key={example.id}
      type="button"
      aria-current={example === current.example}
      onClick={() => onOpen(fromExample(example))}
    >
      <span className="lesson">{COURSE.indexOf(example) + 1 || ""}</span>
      <span className="title">{example.title}</span>
      <small>
        {LANGUAGES[example.source.language].title} · {VIEWS[example.view as View]?.title}
      </small>
    </button>
  );
  return (
    <Menu name="Examples" className="quiet" label={dropDown("Examples")}>
      <div className="course">
        {[...CHAPTERS, MORE].map(({ title, lessons }) => (
          <div key={title}>
            <h2>{title}</h2>
            {lessons.map(item)}
          </div>
        ))}
      </div>
    </Menu>
  );
}

const WHEN: Intl.DateTimeFormatOptions = { dateStyle: "medium", timeStyle: "short" };

export function DraftMenu({ current, onOpen, onFile }: Props & { onFile(file: File): void }) {
  const [drafts, setDrafts] = useState<Draft[]>([]);
  const picker = useRef<HTMLInputElement>(null);
  const refresh = () => listDrafts().then(setDrafts);
  function remove(draft: Draft) {
    if (confirm(`Delete the draft "${titleOf(draft)}"?`))
      deleteDraft(draft.id).then(refresh, refresh);
  }
  return (
    <Menu name="Drafts" className="quiet" label={dropDown("Drafts")} onOpen={refresh}>
      <button type="button" onClick={() => onOpen(fromSource({ ...current.source, text: "" }))}>
        New program <FilePlus />
      </button>
      <button type="button" onClick={() => picker.current?.click()}>
        Open a file… <FolderOpen />
      </button>
      <input
        type="file"
        hidden
        ref={picker}
        onChange={({ target }) => {
          if (target.files?.[0]) onFile(target.files[0]);
          target.value = "";
        }}
      />
      <h2>Saved in this browser</h2>
      {drafts.length === 0 && <p>Nothing yet. What you type is saved here.</p>}
      {drafts.map((draft) => (
        <div className="draft" key={draft.id}>
          <button
            type="button"
            aria-current={draft.id === current.draftId}
            onClick={() => onOpen(fromDraft(draft))}
          >
            <code>{titleOf(draft)}</code>
            <small>
              {LANGUAGES[draft.source.language].title} ·{" "}
              {new Date(draft.savedAt).toLocaleString(undefined, WHEN)}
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
