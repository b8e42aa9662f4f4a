// The way to the worker. One that crashes or hangs is ended, and the next question starts another.

import { type Remote, wrap } from "comlink";
import wasmUrl from "../../../wasm/pkg/toyc_bg.wasm.xz?url";
import { CoreWorker } from "./hosting";
import type { Api } from "./worker";

export type Core = Remote<Api>;
export type Question<Answer> = (core: Core) => Promise<Answer>;

const PATIENCE_SECONDS = 20;

let connection: Connection | undefined;

export function ask<Answer>(question: Question<Answer>): Promise<Answer> {
  if (!connection || connection.isClosed) connection = new Connection();
  return connection.ask(question);
}

class Connection {
  isClosed = false;
  private readonly worker = new CoreWorker();
  private readonly core = wrap<Api>(this.worker);
  private readonly ready = this.core.initialize(new URL(wasmUrl, location.href).href);
  private readonly waiting = new Set<(reason: unknown) => void>();

  constructor() {
    this.worker.onerror = (event) => this.close(new Error(event.message ?? "no worker started"));
  }

  ask<Answer>(question: Question<Answer>): Promise<Answer> {
    return new Promise((resolve, reject) => {
      let watchdog: number | undefined;
      const giveUp = () => this.close(new Error(`no answer in ${PATIENCE_SECONDS} seconds`));
      this.waiting.add(reject);
      this.ready
        .then(() => {
          watchdog = window.setTimeout(giveUp, PATIENCE_SECONDS * 1000);
          return question(this.core);
        })
        .then(resolve, (error) => this.close(error))
        .finally(() => {
          clearTimeout(watchdog);
          this.waiting.delete(reject);
        });
    });
  }

  /** After a trap the core's memory cannot be trusted, so every error ends the worker. */
  private close(reason: unknown) {
    this.isClosed = true;
    this.worker.terminate();
    for (const reject of this.waiting) reject(reason);
  }
}
