// Where the worker comes from on a site. hostingInOneFile.ts is the other way.

import { registerSW } from "virtual:pwa-register";

export { default as CoreWorker } from "./worker?worker";

export function keepForOffline() {
  registerSW({ immediate: true });
}
