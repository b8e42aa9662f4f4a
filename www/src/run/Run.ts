// One run in the worker, as seen from the page.

import { askFull, type FullCore } from "../core/client";
import type { Column } from "../core/types/Column";
import type { Command } from "../core/types/Command";
import type { Focus } from "../core/types/Focus";
import type { Moment } from "../core/types/Moment";
import type { Opening } from "../core/types/Opening";
import type { RunListing } from "../core/types/RunListing";
import type { Source } from "../core/types/Source";
import type { Stride } from "../core/types/Stride";
import type { RunPlan } from "./state";

export interface RunSnapshot {
  opening?: Opening;
  code?: RunListing;
  moment?: Moment;
  /** Why there is no run. */
  refusal?: string;
  /** The command that is taking more than one slice of time. */
  command?: Command;
  /** How much of it is done, unless it is the program itself that runs. */
  progress?: number;
}

interface RunInputs {
  documentKey: number;
  source: Source;
  column: Column;
  plan: RunPlan;
  focus: Focus;
  /** Takes what the run adds to its plan as it goes. */
  onPlan(changes: Partial<RunPlan>): void;
}

const LOST = "the compiler was restarted; press Reset";

const differ = (first: unknown, second: unknown) =>
  JSON.stringify(first) !== JSON.stringify(second);
const recipeOf = ({ column }: RunInputs) => ({ ...column, switches: null });
const entryOf = ({ plan }: RunInputs) => [plan.arguments, plan.call];
const breakpointsOf = ({ plan: { lines, addresses, watches } }: RunInputs) => ({
  lines,
  addresses,
  watches,
});

export class Run {
  snapshot: RunSnapshot = {};
  private inputs?: RunInputs;
  private readonly listeners = new Set<() => void>();
  /** Counts starts, so that late answers about an earlier run are dropped. */
  private generation = 0;
  /** Counts commands, so that only the latest goes on. */
  private turn = 0;
  /** Where the timeline has been dragged to, while the worker is busy with an earlier place. */
  private wantedStep?: number;
  private isSeeking = false;

  readonly subscribe = (listener: () => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  /** Starts afresh only if what is run has changed. */
  load(inputs: RunInputs) {
    const before = this.inputs;
    this.inputs = inputs;
    const moved = { step: 0, addresses: [], watches: [] };
    if (before?.documentKey !== inputs.documentKey) {
      this.publish({ opening: undefined, moment: undefined, refusal: undefined });
      this.start({});
    } else if (differ(before.source, inputs.source)) this.start({ ...moved, input: [] });
    else if (differ(recipeOf(before), recipeOf(inputs))) this.start(moved);
    else if (differ(entryOf(before), entryOf(inputs))) this.reset();
    else if (differ(before.column, inputs.column)) this.update((core) => this.show(core));
    else if (differ([before.focus, breakpointsOf(before)], [inputs.focus, breakpointsOf(inputs)]))
      this.redraw();
  }

  reset() {
    this.start({ step: 0, input: [], startTime: 0 });
  }

  move(stride: Stride, backwards = false) {
    if (backwards ? this.canGoBack : this.canGoOn) this.obey({ kind: "move", stride, backwards });
  }

  /** Of several places that are asked for in quick succession, it skips all but the last. */
  async goTo(step: number) {
    this.wantedStep = step;
    if (this.isSeeking) return;
    this.isSeeking = true;
    while (this.wantedStep !== undefined) {
      const command = { kind: "goTo", step: this.wantedStep } as const;
      this.wantedStep = undefined;
      await this.obey(command);
    }
    this.isSeeking = false;
  }

  /** Without a command, it goes on with the one that waited for input. */
  async obey(command?: Command) {
    const turn = ++this.turn;
    const shown = command ?? { kind: "move", stride: "breakpoint", backwards: false };
    let first = command;
    let hasMore = true;
    while (hasMore && turn === this.turn && this.wantedStep === undefined) {
      hasMore = false;
      await this.update(async (core, { focus }) => {
        const slice = await core.runSlice(focus, first);
        hasMore = slice.hasMore && turn === this.turn;
        const drawn = slice.moment === undefined ? {} : this.drawn(slice.moment);
        return { ...drawn, command: hasMore ? shown : undefined, progress: slice.progress };
      });
      first = undefined;
    }
  }

  stop() {
    this.turn++;
    if (this.snapshot.command) this.redraw({ command: undefined });
  }

  /** The view has gone, and its state may by now be another document's. */
  leave() {
    if (this.inputs) this.inputs = { ...this.inputs, onPlan() {} };
    this.stop();
  }

  /** Takes bytes in hex, or null for the end of the input. Gives what is wrong with them. */
  async giveInput(hex: string | null) {
    const problem = await askFull((core) => core.giveInput(hex));
    if (problem) return problem;
    this.inputs?.onPlan({ input: [...this.inputs.plan.input, hex] });
    this.obey();
    return undefined;
  }

  get canGoOn() {
    const kind = this.snapshot.moment?.state.kind;
    return kind === "ready" || kind === "waiting";
  }

  get canGoBack() {
    return Boolean(this.snapshot.moment?.executed);
  }

  private async start(changes: Partial<RunPlan>) {
    if (!this.inputs) return;
    const generation = ++this.generation;
    this.turn++;
    const plan = { ...this.inputs.plan, ...changes };
    plan.startTime ||= Date.now();
    this.inputs = { ...this.inputs, plan };
    this.inputs.onPlan({ ...changes, startTime: plan.startTime });
    await this.update(async (core, { source, column }) => {
      const [opening, shown] = await Promise.all([
        core.openRun(source, { ...plan, column }),
        this.show(core),
      ]);
      return { ...shown, opening, refusal: opening.refusal ?? undefined, command: undefined };
    });
    if (plan.step > 0 && generation === this.generation) this.goTo(plan.step);
  }

  private async show(core: FullCore): Promise<RunSnapshot> {
    if (!this.inputs) return {};
    const [code, , moment] = await Promise.all([
      core.runListing(this.inputs.column.switches),
      core.setBreakpoints(breakpointsOf(this.inputs)),
      core.runMoment(this.inputs.focus),
    ]);
    return { code: code ?? undefined, ...this.drawn(moment) };
  }

  private redraw(changes: RunSnapshot = {}) {
    this.update(async (core, inputs) => {
      core.setBreakpoints(breakpointsOf(inputs));
      return { ...this.drawn(await core.runMoment(inputs.focus)), ...changes };
    });
  }

  private drawn(moment: Moment | null): RunSnapshot {
    return moment ? { moment } : { moment: undefined, refusal: this.snapshot.refusal ?? LOST };
  }

  private async update(question: (core: FullCore, inputs: RunInputs) => Promise<RunSnapshot>) {
    const { generation, inputs } = this;
    if (!inputs) return;
    const changes = await askFull((core) => question(core, inputs)).catch((error) => ({
      moment: undefined,
      command: undefined,
      refusal: `the compiler failed (${error}); press Reset`,
    }));
    if (generation !== this.generation) return;
    this.publish(changes);
    const { moment, command } = this.snapshot;
    if (moment && !command && moment.executed !== this.inputs?.plan.step)
      this.inputs?.onPlan({ step: moment.executed });
  }

  private publish(changes: RunSnapshot) {
    this.snapshot = { ...this.snapshot, ...changes };
    for (const listener of this.listeners) listener();
  }
}
