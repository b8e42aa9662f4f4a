// The npm package of `make dist`, installed and used as its README says.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "@playwright/test";

test("the package compiles and runs a program from Node, and has types", () => {
  const cwd = test.info().outputDir;
  const run = (command: string, ...words: string[]) =>
    execFileSync(command, words, { cwd, encoding: "utf8" });
  mkdirSync(cwd, { recursive: true });
  const archive = run(resolve("../scripts/dist.sh"), cwd).trim();
  writeFileSync(`${cwd}/package.json`, `{ "type": "module" }`);
  run("npm", "install", "--offline", "--no-audit", `./${archive}`);

  const [, example] = readFileSync("../wasm/npm/README.md", "utf8").split(/```(?:js)?\n/);
  writeFileSync(`${cwd}/example.js`, example ?? "");
  expect(run("node", "example.js")).toBe("42\nexit status 0\n");

  const typed = `import { run } from "toyc";
    export const status: number | null = run({ language: "c", text: "" }, {}).status;
    // @ts-expect-error
    run({ language: "cobol", text: "" }, {});`;
  writeFileSync(`${cwd}/typed.ts`, typed);
  const flags = ["--ignoreConfig", "--noEmit", "--strict", "--module", "nodenext"];
  run(resolve("node_modules/.bin/tsc"), ...flags, "typed.ts");
});
