// The panel under the columns, about the cursor's line or the selected row.

import { useState } from "react";
import type { Build } from "../core/useCompilation";
import { InstructionPanel } from "../instruction/InstructionPanel";
import { hueClass } from "../listing/hue";
import { codeOf } from "../listing/text";
import { Choice } from "../shell/Choice";
import type { Selection } from "./selection";
import { type Leads, Why } from "./Why";

type Tab = "meaning" | "why";

interface Props extends Leads {
  build: Build;
  line: number;
  selection: Selection | undefined;
  onDeselect(): void;
}

export function Details({ onDeselect, ...props }: Props) {
  const { build, selection } = props;
  const [tab, setTab] = useState<Tab>("meaning");
  const column = selection && build.columns[selection.column];
  const isInstruction = selection?.row.kind === "instruction";
  const line = selection ? selection.row.line : props.line;
  const sourceText = build.source.text.split("\n", props.line)[props.line - 1]?.trim();
  return (
    <section className="details output" aria-label="Remarks">
      <div className="bar">
        <h2>
          {line !== null && <span className={hueClass(line)}>Line {line}</span>}
          <code>{selection ? codeOf(selection.row) : sourceText}</code>
        </h2>
        {isInstruction && (
          <Choice<Tab>
            label="Details"
            className="segmented"
            options={[
              ["meaning", "Meaning"],
              ["why", "Why"],
            ]}
            value={tab}
            onChange={setTab}
          />
        )}
        {selection && (
          <button type="button" className="switch" onClick={onDeselect}>
            Whole line
          </button>
        )}
      </div>
      {column && (tab === "meaning" || !isInstruction) ? (
        <InstructionPanel source={build.source} column={column} row={selection.ownIndex} />
      ) : (
        <Why {...props} />
      )}
    </section>
  );
}
