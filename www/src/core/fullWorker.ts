// The full module, in a worker of its own, so that a long run or report never delays the editor.

import { expose, proxy } from "comlink";
import load, * as bindings from "../../../wasm/pkg/toyc";
import { runApi } from "./runApi";

let session: bindings.Session;
let stages: bindings.Stages;

const api = {
  ...bindings,
  async initialize(module: bindings.InitInput) {
    await load({ module_or_path: module });
    session = new bindings.Session();
    stages = new bindings.Stages();
  },
  get session() {
    return proxy(session);
  },
  get stages() {
    return proxy(stages);
  },
  ...runApi,
};

export type FullApi = typeof api;
expose(api);
