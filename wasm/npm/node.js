// In Node the module is loaded from its file at once. A browser calls the default export instead.

import { readFileSync } from "node:fs";
import { initSync } from "./toyc.js";

initSync({ module: readFileSync(new URL("toyc_bg.wasm", import.meta.url)) });

export * from "./toyc.js";
