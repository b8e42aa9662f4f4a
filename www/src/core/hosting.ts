// Where the worker and the compiler come from on a site. hostingInOneFile.ts is the other way.

import { registerSW } from "virtual:pwa-register";
import wasmUrl from "../../../wasm/pkg/toyc_bg.wasm?url";

export { default as CoreWorker } from "./worker?worker";

export const wasmSource = async (): Promise<string | ArrayBuffer> =>
  new URL(wasmUrl, location.href).href;

export function keepForOffline() {
  registerSW({ immediate: true });
}
