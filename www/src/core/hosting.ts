// Where the workers and their modules come from on a site. hostingInOneFile.ts is the other way.

import { registerSW } from "virtual:pwa-register";
import basicUrl from "../../../wasm/pkg/basic_bg.wasm?url";
import fullUrl from "../../../wasm/pkg/toyc_bg.wasm?url";
import BasicWorker from "./basicWorker?worker";
import type { Host } from "./client";
import FullWorker from "./fullWorker?worker";

const at = (url: string) => async () => new URL(url, location.href).href;

export const BASIC: Host = { Worker: BasicWorker, module: at(basicUrl) };
export const FULL: Host = { Worker: FullWorker, module: at(fullUrl) };

export function keepForOffline() {
  registerSW({ immediate: true });
}
