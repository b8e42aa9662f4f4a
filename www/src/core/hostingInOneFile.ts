// hosting.ts for toyc-offline.html, which may load nothing: it runs from file:// and in sandboxes.

import gzipped from "../../../wasm/pkg/toyc_bg.wasm?gzip";
import type { Host } from "./client";
import FullWorker from "./fullWorker?worker&inline";

const bytes = fetch(gzipped).then(({ body }) =>
  new Response(body?.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer(),
);

export const FULL: Host = { Worker: FullWorker, module: () => bytes };
/** Here the basic module would only add to the download. */
export const BASIC = FULL;

/** The file is its own copy. */
export function keepForOffline() {}
