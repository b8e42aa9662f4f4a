// hosting.ts for toyc-offline.html, which may load nothing: it runs from file:// and in sandboxes.

export { default as CoreWorker } from "./worker?worker&inline";

/** The file is its own copy. */
export function keepForOffline() {}
