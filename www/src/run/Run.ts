// One run in the worker, as seen from the page.

import { ask, type Question } from "../core/client";
import type { Level } from "../core/types/Level";
import type { Listing } from "../core/types/Listing";
import type { Moment } from "../core/types/Moment";
import type { Source } from "../core/types/Source";
import type { Switches } from "../core/types/Switches";

export interface RunSnapshot {
  listing?: Listing;
  moment?: Moment;
  /** Why there is no run. */
  refusal?: string;
  /** It goes on by itself, or will once it has its input. */
  isPlaying: boolean;
}

const LOST = "the compiler was restarted; press Reset";

export class Run {
  snapshot: RunSnapshot = { isPlaying: false };
  private program?: { source: Source; level: Level; switches: Switches };
  private readonly listeners = new Set<() => void>();
  /** Counts starts, so that late answers about an earlier run are dropped. */
  private generation = 0;
  /** Counts presses of Run and Stop, so that only the latest loop goes on. */
  private play = 0;

  readonly subscribe = (listener: () => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  /** Starts afresh, unless only the way of showing the code has changed. */
  load(source: Source, level: Level, switches: Switches) {
    const before = this.program;
    this.program = { source, level, switches };
    if (before?.source !== source || before.level !== level) this.reset();
    else if (before.switches !== switches) this.show();
  }

  async reset() {
    const program = this.program;
    if (!program) return;
    this.generation++;
    this.stop();
    await this.update(async (core) => {
      const [refusal, shown] = await Promise.all([
        core.startRun(program.source, program.level),
        core.showRun(program.switches),
      ]);
      return { listing: shown?.listing, moment: shown?.moment, refusal };
    });
  }

  step() {
    this.stop();
    if (this.canGoOn) this.move((core) => core.step());
  }

  stepBack() {
    this.stop();
    if (this.canGoBack) this.move((core) => core.stepBack());
  }

  toggle() {
    if (this.snapshot.isPlaying) this.stop();
    else if (this.canGoOn) this.keepGoing();
  }

  stop() {
    this.play++;
    this.publish({ isPlaying: false });
  }

  /** Undefined is the end of the input. */
  async giveInput(text: string | undefined) {
    await this.update((core) => core.giveInput(text).then(() => ({})));
    if (this.snapshot.isPlaying) this.keepGoing();
    else this.step();
  }

  get canGoOn() {
    const kind = this.snapshot.moment?.state.kind;
    return kind === "ready" || kind === "waiting";
  }

  get canGoBack() {
    return Boolean(this.snapshot.moment?.executed);
  }

  private async keepGoing() {
    const play = ++this.play;
    this.publish({ isPlaying: true });
    await this.update((core) => core.mark().then(() => ({})));
    while (play === this.play) {
      await this.move((core) => core.runSlice());
      if (play !== this.play || this.snapshot.moment?.state.kind === "waiting") return;
      if (!this.canGoOn) this.stop();
    }
  }

  private show() {
    const switches = this.program?.switches;
    if (switches) this.update(async (core) => (await core.showRun(switches)) ?? {});
  }

  private move(question: Question<Moment | undefined>) {
    return this.update(async (core) => {
      const moment = await question(core);
      return moment ? { moment } : { moment, refusal: this.snapshot.refusal ?? LOST };
    });
  }

  private async update(question: Question<Partial<RunSnapshot>>) {
    const generation = this.generation;
    const changes = await ask(question).catch((error) => ({
      moment: undefined,
      refusal: `the compiler failed (${error}); press Reset`,
    }));
    if (generation === this.generation) this.publish(changes);
  }

  private publish(changes: Partial<RunSnapshot>) {
    this.snapshot = { ...this.snapshot, ...changes };
    for (const listener of this.listeners) listener();
  }
}
