// The compiler and the emulator, off the page's thread.

import { expose } from "comlink";
import { XzReadableStream } from "xz-decompress";
import initialize, * as bindings from "../../../wasm/pkg/toyc";
import { Session, Stages } from "../../../wasm/pkg/toyc";
import { runApi } from "./runApi";
import type { Column } from "./types/Column";
import type { Source } from "./types/Source";

let session: Session;
let stages: Stages;

const api = {
  // Every function that the wasm module exports is a question that the page may ask.
  ...bindings,
  async initialize(url: string) {
    const { ok, status, body } = await fetch(url);
    if (!ok || !body) throw new Error(`the compiler did not load: status ${status}`);
    const headers = { "Content-Type": "application/wasm" };
    await initialize({ module_or_path: new Response(new XzReadableStream(body), { headers }) });
    session = new Session();
    stages = new Stages();
  },
  explainRow: (source: Source, column: Column, row: number) =>
    session.explainRow(source, column, row),
  compare: (source: Source, columns: Column[], withListings: boolean) =>
    session.compare(source, columns, withListings),
  reportRow: (source: Source, column: Column, row: number) =>
    session.reportRow(source, column, row),
  reportLine: (source: Source, columns: Column[], line: number) =>
    session.reportLine(source, columns, line),
  passes: (...question: Parameters<Stages["passes"]>) => stages.passes(...question),
  allocation: (...question: Parameters<Stages["allocation"]>) => stages.allocation(...question),
  ...runApi,
};

export type Api = typeof api;
expose(api);
