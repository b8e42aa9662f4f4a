// hosting.ts for toyc-offline.html, which may load nothing: it runs from file:// and in sandboxes.

import gzippedWasm from "../../../wasm/pkg/toyc_bg.wasm?gzip";

export { default as CoreWorker } from "./worker?worker&inline";

export async function wasmSource(): Promise<ArrayBuffer> {
  const { body } = await fetch(gzippedWasm);
  return new Response(body?.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

/** The file is its own copy. */
export function keepForOffline() {}
