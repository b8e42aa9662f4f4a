import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import type { Passage } from "../core/types/Passage";
import { Prose } from "../shell/Prose";
import { Scroller } from "../shell/Scroller";
import { numbered } from "../shell/text";
import { hexOf } from "./plan";

interface Props {
  passages: Passage[];
  isWaiting: boolean;
  /** Takes bytes in hex, or null for the end of the input, and gives what is wrong with them. */
  onInput(hex: string | null): Promise<string | undefined>;
}

export function Console({ passages, isWaiting, onInput }: Props) {
  const [isHex, setHex] = useState(false);
  return (
    <>
      <Scroller label="Console" end={passages}>
        <pre>
          {numbered(passages).map(([key, { voice, text }]) => (
            <span key={key} className={voice}>
              {text}
            </span>
          ))}
        </pre>
      </Scroller>
      {isWaiting && <InputLine isHex={isHex} onHex={setHex} onInput={onInput} />}
    </>
  );
}

interface LineProps extends Pick<Props, "onInput"> {
  isHex: boolean;
  onHex(isHex: boolean): void;
}

function InputLine({ isHex, onHex, onInput }: LineProps) {
  const field = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useState("");
  const [problem, setProblem] = useState<string>();
  useEffect(() => {
    // In a narrow view the console comes to the front with the next frame.
    requestAnimationFrame(() => field.current?.focus());
  }, []);

  async function send() {
    setText("");
    const bytes = new TextEncoder().encode(`${text}\n`);
    const refusal = await onInput(isHex ? text : Array.from(bytes, hexOf).join(""));
    setProblem(refusal);
    if (refusal) setText(text);
  }
  function onKeyDown(event: KeyboardEvent) {
    const isEnd = event.key === "d" && event.ctrlKey;
    const isEnter = event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing;
    if (!isEnd && !isEnter) return;
    event.preventDefault();
    if (isEnd) onInput(null);
    else send();
  }
  return (
    <div className="input-line">
      {problem && (
        <p role="alert">
          <Prose text={problem} />
        </p>
      )}
      <textarea
        ref={field}
        rows={1}
        aria-label="Input"
        placeholder={isHex ? "41 42 0a" : "Type a line"}
        autoCapitalize="off"
        spellCheck={false}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <button
        type="button"
        className="switch"
        title="Send these bytes exactly, with no newline added"
        aria-pressed={isHex}
        onClick={() => {
          onHex(!isHex);
          field.current?.focus();
        }}
      >
        Hex
      </button>
      <button type="button" onClick={send}>
        Send
      </button>
      <button type="button" title="Ctrl+D" onClick={() => onInput(null)}>
        End of input
      </button>
    </div>
  );
}
