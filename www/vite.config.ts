import { Marked } from "marked";
import { defineConfig, type Plugin } from "vite";
import { VitePWA } from "vite-plugin-pwa";

export default defineConfig({
  base: "./",
  server: { fs: { allow: [".."] } },
  worker: { format: "es" },
  build: {
    chunkSizeWarningLimit: 1000,
    // The "use client" in React libraries is for servers.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  plugins: [
    markdown(),
    VitePWA({
      registerType: "autoUpdate",
      workbox: {
        globPatterns: ["**/*.{html,js,css,wasm,woff2}"],
        maximumFileSizeToCacheInBytes: 16 << 20,
      },
      manifest: {
        name: "toyc playground",
        short_name: "toyc",
        description: "An optimizing compiler that shows its work",
        theme_color: "#3d55d8",
        icons: [{ src: "icon.svg", sizes: "any", type: "image/svg+xml" }],
      },
    }),
  ],
});

/** Imports a page of the docs as HTML for Help: a level lower, and without links to other pages. */
function markdown(): Plugin {
  const marked = new Marked({
    walkTokens(token) {
      if (token.type === "heading") token.depth += 2;
    },
    renderer: {
      link({ tokens }) {
        return this.parser.parseInline(tokens);
      },
    },
  });
  return {
    name: "markdown",
    transform: (text, path) =>
      path.endsWith(".md") ? `export default ${JSON.stringify(marked.parse(text))}` : null,
  };
}
