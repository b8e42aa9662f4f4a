// The way to the two workers. Each starts at its first question. One that crashes or hangs is ended,
// and the next question starts another.

import { type Remote, wrap } from "comlink";
import type { BasicApi } from "./basicWorker";
import type { FullApi } from "./fullWorker";
import { BASIC, FULL } from "./hosting";

export type Core = Remote<Omit<BasicApi, "default" | "initSync" | "Session">>;
export type FullCore = Remote<FullApi>;
export type Ask<Asked> = <Answer>(question: (core: Asked) => Promise<Answer>) => Promise<Answer>;

export interface Host {
  Worker: new () => Worker;
  /** Its address, or its bytes. */
  module(): Promise<string | ArrayBuffer>;
}

/** It lists and explains the x86-64 that toyc compiles, and reads links and flags. */
export const ask = wayTo<Core>(BASIC);
/** It answers everything, but may have to be downloaded first. */
export const askFull = wayTo<FullCore>(FULL);

/** Settles once the full module has arrived, or failed to. */
export const loadFull = () => askFull(async () => {}).catch(() => {});

const PATIENCE_SECONDS = 20;

export class NoAnswer extends Error {}

function wayTo<Asked extends Core>(host: Host): Ask<Asked> {
  let connection: Connection<Asked> | undefined;
  return (question) => {
    if (!connection || connection.isClosed) connection = new Connection(host);
    return connection.ask(question);
  };
}

class Connection<Asked extends Core> {
  isClosed = false;
  private readonly worker: Worker;
  private readonly core: Asked;
  private readonly ready: Promise<void>;
  private readonly waiting = new Set<(reason: unknown) => void>();

  constructor({ Worker, module }: Host) {
    this.worker = new Worker();
    this.worker.onerror = (event) => this.close(new Error(event.message ?? "no worker started"));
    this.core = wrap(this.worker) as unknown as Asked;
    this.ready = module().then((found) => this.core.initialize(found));
  }

  ask<Answer>(question: (core: Asked) => Promise<Answer>): Promise<Answer> {
    return new Promise((resolve, reject) => {
      let watchdog: number | undefined;
      const giveUp = () => this.close(new NoAnswer(`no answer in ${PATIENCE_SECONDS} seconds`));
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
