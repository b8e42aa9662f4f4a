// The wasm build and the native command make the same object file of every fixture.

import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { extname, resolve } from "node:path";
import { expect, test } from "@playwright/test";
import { catalog, initSync, objectFile } from "../../wasm/pkg/toyc.js";

const FIXTURES = "../fixtures";
const NATIVE = resolve(process.env.CARGO_TARGET_DIR ?? "../target", "debug/toyc");
const switches = { bytes: false, names: false, directives: false, intel: false };

initSync({ module: readFileSync("../wasm/pkg/toyc_bg.wasm") });
const { languages, levels } = catalog();
const fixtures = readdirSync(FIXTURES, { recursive: true, encoding: "utf8" });

for (const language of languages) {
  test(`wasm and native bytes are equal for every .${language} fixture`, () => {
    test.setTimeout(300_000);
    const cwd = test.info().outputDir;
    mkdirSync(cwd, { recursive: true });
    let compiled = 0;
    for (const path of fixtures.filter((path) => extname(path) === `.${language}`)) {
      // Under the page's name for it, since `__FILE__` and `assert` put that in the code.
      const text = readFileSync(`${FIXTURES}/${path}`, "utf8");
      writeFileSync(`${cwd}/main.${language}`, text);
      for (const level of levels) {
        const native = spawnSync(NATIVE, [`-${level}`, "-c", `main.${language}`], { cwd });
        const expected = native.status === 0 ? readFileSync(`${cwd}/main.o`) : undefined;
        const actual = objectFile({ language, text }, { level, target: "x86", switches });
        const isSame = expected && actual ? expected.equals(actual) : expected === actual;
        expect(isSame, `${path} at -${level}`).toBe(true);
        compiled += Number(expected !== undefined);
      }
    }
    expect(compiled).toBeGreaterThan(0);
  });
}
