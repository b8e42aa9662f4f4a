// Small steps of the build.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { gzipSync } from "node:zlib";
import { Marked } from "marked";
import subsetFont from "subset-font";
import type { Plugin } from "vite";

/** Imports a page of the docs as HTML for Help: a level lower, and without links to other pages. */
export function markdown(): Plugin {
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

/** Any other character is drawn in one of the system's fonts. */
const ASCII = String.fromCharCode(...Array.from({ length: 95 }, (_, index) => 32 + index));
const CHARACTERS = `${ASCII}\u00a0·×÷−–—…‘’“”↑↓←→`;

/** Replaces `url("FONT?subset")` in a style sheet with the part of that font that the page uses. */
export function fontSubsets(): Plugin {
  return {
    name: "font-subsets",
    enforce: "pre",
    async transform(text, path) {
      if (!path.endsWith(".css")) return null;
      let result = text;
      for (const [reference, font = ""] of text.matchAll(/url\("(.+)\?subset"\)/g)) {
        const whole = readFileSync(createRequire(path).resolve(font));
        const subset = await subsetFont(whole, CHARACTERS, {
          targetFormat: "woff2",
          variationAxes: { wght: { min: 400, max: 700 } },
          noLayoutClosure: true,
        });
        result = result.replace(reference, `url(${dataUrl("font/woff2", subset)})`);
      }
      return result;
    },
  };
}

/** Imports `FILE?gzip` as a data URL of that file, compressed. */
export function gzipped(): Plugin {
  return {
    name: "gzipped",
    enforce: "pre",
    load(path) {
      if (!path.endsWith("?gzip")) return null;
      const bytes = gzipSync(readFileSync(path.replace(/\?gzip$/, "")), { level: 9 });
      return `export default "${dataUrl("application/gzip", bytes)}"`;
    },
  };
}

/** Writes index.html under another name. */
export function pageName(fileName: string): Plugin {
  return {
    name: "page-name",
    enforce: "post",
    generateBundle(_options, bundle) {
      const page = bundle["index.html"];
      if (page?.type !== "asset") return;
      this.emitFile({ type: "asset", fileName, source: page.source });
      delete bundle["index.html"];
    },
  };
}

const dataUrl = (type: string, bytes: Buffer) => `data:${type};base64,${bytes.toString("base64")}`;
