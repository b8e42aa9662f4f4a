// Input at the limits compiles in a worker's stack, and input past them is refused in little memory.

import { constants, deflateSync } from "node:zlib";
import { expect, type Page } from "@playwright/test";
import { test } from "./playground";

const times = (count: number, piece: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => piece(index)).join("");
const nested = (depth: number, open: string, inner: string, close: string) =>
  open.repeat(depth) + inner + close.repeat(depth);

const REFUSED: [program: string, message: RegExp][] = [
  [
    `#define M0 1+\n${times(40, (it) => `#define M${it + 1} M${it} M${it}\n`)}int x = M40 1;`,
    /macro/,
  ],
  ['#include "main.c"', /cannot find the header/],
  [`int x = ${"(".repeat(100_000)}`, /nest/],
  [`void f(void) ${"{".repeat(100_000)}`, /nest/],
  ["char huge[1L << 40] = {1};", /large/],
];

/** Just short of the limit. */
const DEPTH = 290;
const CHAIN = 10_000;

const ACCEPTED = {
  C: [
    `int f(int x) { return ${nested(DEPTH, "(x ^ ", "7", ")")}; }`,
    `int f(int x) { ${nested(DEPTH, "{ x += 3; ", "", "}")} return x; }`,
    `int f(int x) { return x${" + x".repeat(CHAIN)}; }`,
    `int f(int x) {\n${times(CHAIN, (it) => `if (x == ${it}) return ${it % 7}; else\n`)}return 9; }`,
  ],
  Toy: [
    `fun f(x) { return ${nested(DEPTH, "(x - ", "7", ")")}; }`,
    `fun f(x) { ${nested(DEPTH, "if (x > 3) { ", "print(x);", "}")} }`,
    `fun f(x) { return x${" + x".repeat(CHAIN)}; }`,
    `fun f(x) {\n${times(CHAIN, (it) => `if (x == ${it}) { return ${it % 7}; } else\n`)}{ return 9; } }`,
  ],
};

/** It lets a test see the memory of a worker's module, which never shrinks. */
const SPY = `{
  const instantiate = WebAssembly.instantiateStreaming;
  WebAssembly.instantiateStreaming = async (...given) => {
    const made = await instantiate(...given);
    self.memory = made.instance.exports.memory;
    return made;
  };
}`;

test.use({ serviceWorkers: "block" });

let crashes: string[];

test.beforeEach(async ({ context, page }) => {
  await context.route("**/*Worker-*.js", async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: SPY + (await response.text()) });
  });
  crashes = [];
  page.on("worker", (worker) => worker.on("close", () => crashes.push(worker.url())));
});

async function expectModestMemory(page: Page) {
  expect(crashes).toEqual([]);
  const sizes = page
    .workers()
    .map((it) => it.evaluate<number>("self.memory?.buffer.byteLength ?? 0"));
  const largest = Math.max(...(await Promise.all(sizes)));
  expect(largest).toBeGreaterThan(0);
  expect(largest).toBeLessThan(2 ** 30);
}

test("a program past a limit is refused", async ({ newcomer, page }) => {
  const problems = page.getByRole("list", { name: "Problems" });
  for (const [program, message] of REFUSED) {
    await newcomer.write(program);
    await expect(problems).toContainText(message);
    await newcomer.write("int fine(void) { return 4321; }");
    await expect(problems).toBeHidden();
    await expect(newcomer.column(2)).toContainText("$4321");
  }
  await newcomer.write(`print(${"(".repeat(100_000)}`);
  await newcomer.choose("Language", "Toy");
  await expect(problems).toContainText(/nest/);
  await expectModestMemory(page);
});

for (const [language, programs] of Object.entries(ACCEPTED)) {
  test(`deep nesting and long chains compile in ${language}`, async ({ newcomer, page }) => {
    await newcomer.choose("Language", language);
    for (const [index, program] of programs.entries()) {
      await newcomer.write(program.replace("f(", `case${index}(`));
      await expect(newcomer.column(2)).toContainText(`case${index}:`);
    }
    await expectModestMemory(page);
  });
}

test("a link that inflates to gigabytes is refused", async ({ newcomer, page }) => {
  // After a full flush, a piece of a deflated stream can be repeated.
  const piece = deflateSync(Buffer.alloc(1 << 24, " "), {
    level: 9,
    finishFlush: constants.Z_FULL_FLUSH,
  });
  // Chromium takes no longer an address than these 1.5 GB make.
  const stream = Buffer.concat([piece, ...Array(90).fill(piece.subarray(2))]);
  await page.evaluate((hash) => location.assign(hash), `#v1.${stream.toString("base64url")}`);
  await expect(page.getByRole("alert")).toContainText("a link holds at most");
  await expect(newcomer.column(2)).toContainText("ret");
  await expectModestMemory(page);
});
