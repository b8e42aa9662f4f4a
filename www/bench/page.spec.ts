// Measures the page for scripts/bench/page.py, which leaves programs in BENCH_FOLDER and reads the
// figures from there.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { expect, type Page, test } from "@playwright/test";
import type * as Bindings from "../../wasm/pkg/toyc.js";
import { Playground } from "../tests/playground";

const FOLDER = process.env.BENCH_FOLDER ?? ".";
const report = (name: string, figures: unknown) =>
  writeFileSync(`${FOLDER}/${name}.json`, JSON.stringify(figures));

test("first load", async ({ page, context, baseURL }) => {
  const files = new Set<string>();
  context.on("request", (request) => {
    if (baseURL && request.url().startsWith(baseURL))
      files.add(request.url().slice(baseURL.length) || "index.html");
  });
  const playground = await new Playground(page).open();
  await expect(playground.region("Remarks")).toContainText("never runs");
  await page.waitForLoadState("networkidle");
  report("first-load", [...files]);
});

/** Leaves the cursor after a number on the first line, which both columns show. */
async function openProgram(page: Page, name: string) {
  const playground = await new Playground(page).open();
  await playground.write(
    `int probe(void) { return 7; }\n${readFileSync(`${FOLDER}/${name}`, "utf8")}`,
  );
  for (const key of ["ControlOrMeta+Home", "End", "ArrowLeft", "ArrowLeft", "ArrowLeft"]) {
    await page.keyboard.press(key);
  }
  await expect(playground.column(2)).toContainText("$7,");
}

/** From the next key's event until the frame is painted in which both columns show a number. */
async function timeKey(page: Page, key: string, number: number) {
  const watch = await page.evaluateHandle((wanted) => {
    let start = 0;
    addEventListener("keydown", (event) => (start = event.timeStamp), {
      once: true,
      capture: true,
    });
    const listings = [...document.querySelectorAll(".column .listing")];
    const time = new Promise<number>((resolve) => {
      const observer = new MutationObserver(() => {
        if (!listings.every((listing) => listing.textContent.includes(wanted))) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
      });
      for (const listing of listings)
        observer.observe(listing, { subtree: true, characterData: true, childList: true });
    });
    return { time };
  }, `$${number},`);
  await page.keyboard.press(key);
  return watch.evaluate(({ time }) => time);
}

async function timeKeys(page: Page, rounds: number) {
  const times = [];
  for (let round = 0; round < rounds; round++) {
    for (const [key, number] of [
      ["1", 71],
      ["Backspace", 7],
    ] as const) {
      await page.waitForTimeout(150);
      times.push(await timeKey(page, key, number));
    }
  }
  return times;
}

/** The time between frames while something is done. */
async function timeFrames(page: Page, action: () => Promise<void>) {
  const watch = await page.evaluateHandle(() => {
    const watching = { stamps: [] as number[], isOver: false };
    const note = () => {
      watching.stamps.push(performance.now());
      if (!watching.isOver) requestAnimationFrame(note);
    };
    requestAnimationFrame(note);
    return watching;
  });
  await action();
  const stamps = await watch.evaluate((watching) => {
    watching.isOver = true;
    return watching.stamps;
  });
  return stamps.slice(1).map((stamp, index) => stamp - (stamps[index] ?? 0));
}

test("200 lines", async ({ page }) => {
  await openProgram(page, "short.c");
  report("short", { "key to both columns": await timeKeys(page, 20) });
});

test("5,000 lines", async ({ page }) => {
  await openProgram(page, "long.c");
  const scroll = (selector: string) => async () => {
    await page.locator(selector).first().hover();
    for (let turn = 0; turn < 120; turn++) await page.mouse.wheel(0, 120);
  };
  const type = () =>
    page.keyboard.type(" + 1 - 2 + 3 - 4 + 5 - 6 + 7 - 8 + 9 - 10", { delay: 120 });
  report("long", {
    "key to both columns": await timeKeys(page, 3),
    "frame while typing": await timeFrames(page, type),
    "frame while scrolling the source": await timeFrames(page, scroll(".cm-scroller")),
    "frame while scrolling a column": await timeFrames(page, scroll(".listing")),
  });
});

/** What is there once a view has opened. Compare comes last, as it is open at the start. */
const SIGNS = {
  Passes: ".step-code .box",
  Allocation: ".ranges .stage-row",
  Run: ".run .code .row",
  Report: ".autopsy h2",
  Compare: ".column + .column .row",
};

/** From a click on a view's tab until the frame is painted that shows it. */
function timeView(page: Page, view: string, sign: string) {
  const tab = page.getByRole("group", { name: "View" }).getByRole("button", { name: view });
  return tab.evaluate(async (button: HTMLElement, selector) => {
    const start = performance.now();
    button.click();
    do await new Promise(requestAnimationFrame);
    while (!document.querySelector(selector));
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - start;
  }, sign);
}

test("opening the views", async ({ browser }) => {
  const times: Record<string, Record<string, number[]>> = {};
  for (const name of ["short", "long", "short", "long", "short", "long"]) {
    const page = await browser.newPage();
    await openProgram(page, `${name}.c`);
    for (const key of ["ControlOrMeta+End", "ArrowUp", "ArrowUp"]) await page.keyboard.press(key);
    for (const [view, sign] of Object.entries(SIGNS)) {
      await page.waitForTimeout(300);
      const row = times[view] ?? {};
      times[view] = { ...row, [name]: [...(row[name] ?? []), await timeView(page, view, sign)] };
    }
    await page.close();
  }
  report("views", times);
});

test("compile time", async ({ page }) => {
  await page.route("**/pkg/*", (route) =>
    route.fulfill({ path: `../wasm/pkg/${route.request().url().split("/").pop()}` }),
  );
  await page.goto("manifest.webmanifest");
  const times: Record<string, number> = {};
  for (const name of readdirSync(`${FOLDER}/programs`)) {
    times[name] = await page.evaluate(
      async (text) => {
        const core: typeof Bindings = await import(new URL("pkg/toyc.js", location.href).href);
        await core.default({ module_or_path: "pkg/toyc_bg.wasm" });
        const column = core.plainColumn("-O2");
        const time = () => {
          const start = performance.now();
          if (!core.objectFile({ language: "c", text }, column)) throw new Error("it has errors");
          return performance.now() - start;
        };
        return Math.min(...Array.from({ length: 20 }, time));
      },
      readFileSync(`${FOLDER}/programs/${name}`, "utf8"),
    );
  }
  report("compile", times);
});
