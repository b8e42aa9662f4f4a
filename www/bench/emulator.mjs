// Times the page's debugger in Chromium, for scripts/bench/emulator.py. It reads a job as JSON from
// stdin, and writes the measurements to stdout.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { chromium } from "@playwright/test";

const built = (name) => readFileSync(new URL(`../../wasm/pkg/${name}`, import.meta.url));
const executable = execFileSync("which", [process.env.CHROMIUM ?? "chromium"], {
  encoding: "utf8",
});

const browser = await chromium.launch({ executablePath: executable.trim() });
const page = await browser.newPage();
const results = await page.evaluate(measure, {
  bindings: built("toyc.js").toString(),
  module: built("toyc_bg.wasm").toString("base64"),
  runs: JSON.parse(readFileSync(0, "utf8")),
});
await browser.close();
console.log(JSON.stringify(results));

/** This runs in the browser. Times are in milliseconds. */
async function measure({ bindings, module, runs }) {
  const wasm = await import(URL.createObjectURL(new Blob([bindings], { type: "text/javascript" })));
  await wasm.default({ module_or_path: Uint8Array.from(atob(module), (it) => it.charCodeAt(0)) });
  const run = new wasm.Debugger();
  const focus = { format: "auto", lane: null, selected: null, memory: "", folds: [] };
  let moment;

  /** In the slices that the page uses, and with the picture of where it ends. */
  function time(command) {
    const start = performance.now();
    run.begin(command);
    while (run.advance(200_000));
    moment = run.moment(focus, false);
    return performance.now() - start;
  }

  function wholeRun() {
    const milliseconds = time({ kind: "move", stride: "breakpoint", backwards: false });
    const output = moment.console.map(({ text }) => text).join("");
    return { milliseconds, output, executed: moment.executed };
  }

  function history(steps) {
    const STOPS = 11;
    const [stepsBack, forwards] = [[], []];
    let bytes = 0;
    for (let stop = 0; stop < STOPS; stop++) {
      // Odd distances, so that the stops fall anywhere between two checkpoints.
      time({ kind: "goTo", step: steps + stop * 12_345_679 });
      forwards.push(time({ kind: "goTo", step: moment.executed + 5_000_000 }));
      bytes = Math.max(bytes, run.historySize());
      stepsBack.push(time({ kind: "move", stride: "instruction", backwards: true }));
    }
    return { bytes, stepsBack, forwards, executed: moment.executed };
  }

  return runs.map(({ source, level, words, steps }) => {
    const { refusal } = run.open(source, {
      column: wasm.plainColumn(level),
      arguments: words,
      call: "",
      startTime: 0,
      input: [null],
    });
    if (refusal) throw new Error(refusal);
    return steps ? history(steps) : wholeRun();
  });
}
