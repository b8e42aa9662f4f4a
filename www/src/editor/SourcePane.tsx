import type { ComponentProps, RefObject } from "react";
import type { Language } from "../core/types/Language";
import type { Problem } from "../core/types/Problem";
import type { Source } from "../core/types/Source";
import type { SaveState } from "../saved/useDocument";
import { Choice } from "../shell/Choice";
import { useSettled } from "../shell/hooks";
import { Editor, type EditorHandle } from "./Editor";
import { LANGUAGES } from "./languages";
import { ProblemList } from "./ProblemList";

interface Props extends Omit<ComponentProps<typeof Editor>, "ref" | "problems"> {
  editor: RefObject<EditorHandle | null>;
  languages: Language[];
  saveState: SaveState;
  /** The version that the compiler has last seen. */
  checked: { source: Source; problems: Problem[] } | undefined;
  onLanguage(language: Language): void;
}

/** Half a statement is always wrong, so problems wait for a pause in the typing. */
const PAUSE_MILLISECONDS = 350;

const SAVE_NOTES: Record<SaveState, string> = {
  unchanged: "",
  saved: "Draft saved",
  failed: "Not saved: this browser refuses storage",
};

export function SourcePane({ editor, languages, saveState, checked, onLanguage, ...rest }: Props) {
  const settled = useSettled(checked, checked?.problems.length ? PAUSE_MILLISECONDS : 0);
  return (
    <section className="source" aria-label="Source">
      <div className="bar">
        <Choice
          label="Language"
          className="segmented"
          options={languages.map((language) => [language, LANGUAGES[language].title] as const)}
          value={rest.source.language}
          onChange={onLanguage}
        />
        <span className={`save-state ${saveState}`}>{SAVE_NOTES[saveState]}</span>
      </div>
      <Editor
        {...rest}
        ref={editor}
        problems={settled?.source === rest.source ? settled.problems : undefined}
      />
      <ProblemList
        problems={settled?.problems ?? []}
        onSelect={(place) => editor.current?.select(place)}
      />
    </section>
  );
}
