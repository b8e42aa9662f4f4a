// What is run: `main` with its arguments, or one function with its own.

import { useState } from "react";
import type { Opening } from "../core/types/Opening";
import type { RunPlan } from "./state";

interface Props {
  opening: Opening;
  plan: RunPlan;
  onPlan(changes: Partial<RunPlan>): void;
}

const nameOf = (call: string) => call.split("(")[0]?.trim();

export function Entry({ opening: { hasMain, samples, call }, plan, onPlan }: Props) {
  const [typed, setTyped] = useState<string>();
  function commit() {
    if (typed !== undefined) onPlan(call ? { call: typed } : { arguments: typed });
    setTyped(undefined);
  }
  const chosen = call && (samples.find((sample) => nameOf(sample) === nameOf(call)) ?? call);
  return (
    <div className="entry">
      <select
        aria-label="Function to run"
        title="Function to run"
        value={chosen}
        onChange={(event) => onPlan({ call: event.target.value })}
      >
        {hasMain && <option value="">main</option>}
        {[...new Set([...samples, chosen])].filter(Boolean).map((sample) => (
          <option key={sample} value={sample}>
            {nameOf(sample)}
          </option>
        ))}
      </select>
      <input
        type="text"
        aria-label={call ? "Call" : "Program arguments"}
        placeholder={call ? 'f(1, "text", [1, 2, 3])' : "Program arguments"}
        title={call && 'Numbers, "strings", [1, 2, 3] and [0; 100]. Press Enter to start again'}
        autoCapitalize="off"
        spellCheck={false}
        value={typed ?? (call ? plan.call || call : plan.arguments)}
        onChange={(event) => setTyped(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && commit()}
        onBlur={commit}
      />
    </div>
  );
}
