// The basic module, off the page's thread: all that the first screen needs.

import { expose, proxy } from "comlink";
import load, * as bindings from "../../../wasm/pkg/basic";

let session: bindings.Session;

const api = {
  // Every function that the module exports is a question that the page may ask.
  ...bindings,
  async initialize(module: bindings.InitInput) {
    await load({ module_or_path: module });
    session = new bindings.Session();
  },
  get session() {
    return proxy(session);
  },
};

export type BasicApi = typeof api;
expose(api);
