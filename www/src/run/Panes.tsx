// Code, registers, stack, variables and console. Only a narrow view shows them one at a time.

import type { ReactNode } from "react";
import type { Moment } from "../core/types/Moment";
import { Choice } from "../shell/Choice";
import { Console } from "./Console";
import { Memory } from "./Memory";
import { FORMATS, OptionSelect, Registers } from "./Registers";
import type { Run } from "./Run";
import { Operands, Stack } from "./Stack";
import type { RunViewState } from "./state";
import { Variables } from "./Variables";

export type Pane = "console" | "registers" | "stack" | "data";

export type Data = "variables" | "memory";

const DATA: [Data, string][] = [
  ["variables", "Variables"],
  ["memory", "Memory"],
];

interface Props {
  run: Run;
  moment: Moment;
  state: RunViewState;
  pane: Pane;
  data: Data;
  /** What the Memory pane shows. */
  memory: string;
  onState(changes: Partial<RunViewState>): void;
  onPane(pane: Pane): void;
  onData(data: Data): void;
  onFold(key: string, isOpen: boolean): void;
  onMemory(memory: string): void;
  /** The code. */
  children: ReactNode;
}

export function Panes({ run, moment, state, pane, data, memory, children, ...changes }: Props) {
  const { onState, onPane, onData, onFold, onMemory } = changes;
  const variables = data === "variables" && moment.variables;
  const { processor, stack } = moment;
  const panes: [Pane, string][] = [
    ["console", "Console"],
    ["registers", processor ? "Registers" : "Operands"],
    ["stack", "Stack"],
    ["data", moment.variables ? "Data" : "Memory"],
  ];
  return (
    <div className="machine output" data-pane={pane}>
      {children}
      <Choice<Pane>
        label="Pane"
        className="tabs panes"
        options={panes}
        value={pane}
        onChange={onPane}
      />
      <div className="pane registers">
        <div className="bar">
          <h2>{processor ? "Registers" : "Operand stack"}</h2>
          <OptionSelect
            label="Number format"
            options={FORMATS}
            value={state.format}
            onChange={(format) => onState({ format })}
          />
        </div>
        {processor ? (
          <Registers processor={processor} lane={state.lane} onLane={(lane) => onState({ lane })} />
        ) : (
          <Operands frames={stack} />
        )}
      </div>
      <div className="pane stack">
        <div className="bar">
          <h2>Stack</h2>
          <small>grows downwards</small>
        </div>
        <Stack frames={stack} />
      </div>
      <div className="pane data">
        <div className="bar">
          {moment.variables ? (
            <Choice<Data>
              label="Data"
              className="tabs"
              options={DATA}
              value={data}
              onChange={onData}
            />
          ) : (
            <h2>Memory</h2>
          )}
          {!variables && (
            <input
              type="text"
              aria-label="Address"
              placeholder="Address or name"
              autoCapitalize="off"
              spellCheck={false}
              value={memory}
              onChange={(event) => onMemory(event.target.value)}
            />
          )}
        </div>
        {variables ? (
          <Variables rows={variables.rows} onFold={onFold} />
        ) : (
          <Memory rows={moment.memory} />
        )}
      </div>
      <div className="pane console">
        <div className="bar">
          <h2>Console</h2>
        </div>
        <Console
          passages={moment.console}
          isWaiting={moment.state.kind === "waiting"}
          onInput={(hex) => run.giveInput(hex)}
        />
      </div>
    </div>
  );
}
