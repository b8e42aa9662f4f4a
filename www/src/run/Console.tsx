import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import type { Passage } from "../core/types/Passage";
import { Scroller } from "../shell/Scroller";
import { numbered } from "../shell/text";

interface Props {
  passages: Passage[];
  isWaiting: boolean;
  /** Undefined is the end of the input. */
  onInput(text: string | undefined): void;
}

export function Console({ passages, isWaiting, onInput }: Props) {
  return (
    <div className="pane console">
      <h2 className="bar">Console</h2>
      <Scroller label="Console" end={passages}>
        <pre>
          {numbered(passages).map(([key, { voice, text }]) => (
            <span key={key} className={voice}>
              {text}
            </span>
          ))}
        </pre>
      </Scroller>
      {isWaiting && <InputLine onInput={onInput} />}
    </div>
  );
}

function InputLine({ onInput }: Pick<Props, "onInput">) {
  const field = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useState("");
  useEffect(() => {
    // In a narrow view the console comes to the front with the next frame.
    requestAnimationFrame(() => field.current?.focus());
  }, []);

  function send() {
    setText("");
    onInput(`${text}\n`);
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    send();
  }
  return (
    <div className="input-line">
      <textarea
        ref={field}
        rows={1}
        aria-label="Input"
        placeholder="Type a line"
        autoCapitalize="off"
        spellCheck={false}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <button type="button" onClick={send}>
        Send
      </button>
      <button type="button" onClick={() => onInput(undefined)}>
        End of input
      </button>
    </div>
  );
}
