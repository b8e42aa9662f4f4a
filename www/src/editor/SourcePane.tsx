import { type ComponentProps, type RefObject, useCallback } from "react";
import { askFull, type FullCore } from "../core/client";
import type { Language } from "../core/types/Language";
import type { Problem } from "../core/types/Problem";
import type { Source } from "../core/types/Source";
import { useAnswer } from "../core/useAnswer";
import type { SaveState } from "../saved/useDocument";
import { Choice } from "../shell/Choice";
import { useSettled } from "../shell/hooks";
import { Editor, type EditorHandle } from "./Editor";
import { LANGUAGES } from "./languages";
import { ProblemList } from "./ProblemList";

interface Props extends Omit<ComponentProps<typeof Editor>, "ref" | "problems"> {
  editor: RefObject<EditorHandle | null>;
  languages: Language[];
  /** Of the file that was opened. */
  name: string | undefined;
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
  failed: "Not saved: storage is refused",
};

export function SourcePane({
  editor,
  languages,
  name,
  saveState,
  checked,
  onLanguage,
  ...rest
}: Props) {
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
        <code className="file-name">{name}</code>
        <span className={`save-state ${saveState}`}>{SAVE_NOTES[saveState]}</span>
      </div>
      <Editor
        {...rest}
        ref={editor}
        problems={settled?.source === rest.source ? settled.problems : undefined}
      />
      {settled?.source === rest.source && settled.problems.some(({ isError }) => isError) && (
        <OtherLanguage source={settled.source} onLanguage={onLanguage} />
      )}
      <ProblemList
        problems={settled?.problems ?? []}
        onSelect={(place) => editor.current?.select(place)}
      />
    </section>
  );
}

/** For text that was pasted while another language was chosen. */
function OtherLanguage({ source, onLanguage }: Pick<Props, "source" | "onLanguage">) {
  const { answer } = useAnswer(
    askFull,
    useCallback((core: FullCore) => core.otherLanguage(source), [source]),
  );
  if (!answer) return null;
  const { title } = LANGUAGES[answer];
  return (
    <p className="other-language">
      This compiles as {title}.
      <button type="button" className="primary" onClick={() => onLanguage(answer)}>
        Switch to {title}
      </button>
    </p>
  );
}
