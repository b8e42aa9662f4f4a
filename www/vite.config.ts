// `vite build` makes the site. `vite build --mode one-file` then adds toyc-offline.html to it.

import { readFileSync } from "node:fs";
import { defineConfig, type UserConfig } from "vite";
import { VitePWA } from "vite-plugin-pwa";
import { viteSingleFile } from "vite-plugin-singlefile";
import { fontSubsets, gzipped, markdown, pageName } from "./build/plugins.ts";

export default defineConfig(({ mode }) => {
  const { plugins = [], build, resolve } = mode === "one-file" ? oneFile() : site();
  return {
    base: "./",
    server: { fs: { allow: [".."] } },
    resolve,
    build: {
      chunkSizeWarningLimit: 1000,
      reportCompressedSize: false,
      // The "use client" in React libraries is for servers.
      rolldownOptions: { checks: { moduleLevelDirective: false } },
      ...build,
    },
    plugins: [markdown(), fontSubsets(), ...plugins],
  };
});

function site(): UserConfig {
  const icon = `data:image/svg+xml;base64,${readFileSync("src/icon.svg", "base64")}`;
  const pwa = VitePWA({
    registerType: "autoUpdate",
    workbox: {
      globPatterns: ["**/*.{html,js,css,wasm}"],
      maximumFileSizeToCacheInBytes: 16 << 20,
      // Other pages in the same folder are not ours to answer.
      navigateFallback: null,
      ignoreURLParametersMatching: [/./],
    },
    manifest: {
      name: "toyc playground",
      short_name: "toyc",
      description: "An optimizing compiler that shows its work",
      theme_color: "#3d55d8",
      icons: [{ src: icon, sizes: "any", type: "image/svg+xml" }],
    },
  });
  return { plugins: [pwa] };
}

function oneFile(): UserConfig {
  return {
    resolve: { alias: [{ find: /\/hosting$/, replacement: "/hostingInOneFile" }] },
    build: { emptyOutDir: false },
    plugins: [gzipped(), viteSingleFile(), pageName("toyc-offline.html")],
  };
}
