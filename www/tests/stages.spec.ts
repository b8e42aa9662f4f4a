import { readFile } from "node:fs/promises";
import { expect, type Page } from "@playwright/test";
import { expectAccessible, type Playground, test } from "./playground";

const step = (playground: Playground, title: string) =>
  playground.page.getByRole("navigation", { name: "Steps" }).getByRole("button", { name: title });

const drawing = (page: Page, name: string) => page.getByRole("img", { name, exact: true });

const sentence = (page: Page) => page.getByRole("status", { name: "This step" });

const block = (page: Page, label: string) =>
  page.locator(".box", { has: page.locator(".title", { hasText: new RegExp(`^${label}\\b`) }) });

/** Exports the drawing, and opens the file by itself. */
async function exported(playground: Playground) {
  const download = playground.page.waitForEvent("download");
  await playground.button("Export as SVG").click();
  const file = await download;
  const text = await readFile(await file.path(), "utf8");
  const viewer = await playground.page.context().newPage();
  await viewer.goto(`data:image/svg+xml,${encodeURIComponent(text)}`);
  await expect(viewer.locator("parsererror")).toHaveCount(0);
  expect(text).not.toMatch(/class=|var\(|oklch/);
  return { name: file.suggestedFilename(), viewer };
}

test("a loop is walked through the passes as a graph", async ({ playground, page }) => {
  await playground.pick("Examples", "Where phis stand");
  const notes = playground.region("About this step");
  await step(playground, "three-address code").click();
  await expect(block(page, "L2")).toContainText("i = i + 1");
  const places = () =>
    page.locator(".box").evaluateAll((boxes) => boxes.map((it) => it.getAttribute("transform")));
  const before = await places();

  await playground.button("Next step").click();
  await expect(block(page, "L1")).toContainText("i.2 = phi(i.1, i.3)");
  expect(await places()).toEqual(before);
  await expect(notes.getByRole("row", { name: "L2 L1" })).toBeVisible();
  await notes.getByRole("button", { name: "L1: i.2" }).click();
  await expect(notes).toContainText(
    "i is assigned in L2 (line 7), and L1 is in the dominance frontier of L2",
  );
  await expect(notes).toContainText("L1: no phi for step");
  await expect(block(page, "L1")).toContainText("L1 frontier");
  await playground.picture("passes-phi");
  await playground.choose("Show as", "Dominators");
  await expect(drawing(page, "Dominator tree")).toContainText("DF = {L1}");

  await step(playground, "invariant motion").first().click();
  await expect(page.locator(".box-row.removed")).toContainText("a.1 * b.1");
  await expect(notes).toContainText("Line 5");
  const { viewer } = await exported(playground);
  await expect(viewer.locator("svg")).toContainText("a.1 * b.1");
});

test("machine code follows the chosen syntax", async ({ playground, page }) => {
  await playground.pick("Examples", "Where phis stand");
  await playground.button("Settings").click();
  await page.getByRole("group", { name: "Syntax" }).getByRole("button", { name: "Intel" }).click();
  await page.keyboard.press("Escape");
  await step(playground, "instruction selection").click();
  await expect(page.locator(".step-code")).toContainText(/imul +step\.1, b\.1/);
  await playground.choose("View", "Allocation");
  const code = page.getByRole("listbox", { name: "Live ranges" });
  await expect(code).toContainText(/imul +step\.1, b\.1/);
  await playground.button("Intel").click();
  await expect(code).toContainText(/imulq +b\.1, step\.1/);
});

test("a pass that is switched off changes the assembly", async ({ playground, page }) => {
  await playground.pick("Examples", "Where phis stand");
  await step(playground, "invariant motion").first().click();
  await playground.button("Switch off").click();
  await playground.button("See the assembly").click();
  const code = page.getByRole("listbox", { name: "Code after this step" });
  await expect(code.locator(".added", { hasText: "imulq" }).first()).toBeVisible();
  const rows = await code.locator(".instruction:not(.removed) .text").allTextContents();

  await playground.choose("View", "Compare");
  await expect(playground.column(2)).toContainText("-fno-licm");
  const plain = (texts: string[]) => texts.map((text) => text.replaceAll(/\s+/g, " ").trim());
  const compared = playground.column(2).locator(".instruction .text");
  await expect
    .poll(async () => plain(await compared.allTextContents()).slice(0, rows.length))
    .toEqual(plain(rows));

  await playground.choose("View", "Passes");
  await page.getByRole("checkbox", { name: "Run invariant motion" }).click();
  await expect(code.locator(".added, .removed")).toHaveCount(0);
});

test("the front end's steps follow the cursor, and idle passes are folded", async ({
  playground,
  page,
}) => {
  await playground.pick("Examples", "Where phis stand");
  await step(playground, "tokens").click();
  await expect(
    page.getByRole("option", { selected: true }).filter({ hasText: "symbol" }),
  ).toContainText("1 number");
  await page.keyboard.press("ArrowDown");
  await expect(drawing(page, "Syntax tree")).toContainText("while");
  await playground.editor.getByText("print").click();
  await expect(page.getByRole("combobox", { name: "Function" })).toHaveValue("main");
  await expect(drawing(page, "Syntax tree")).toContainText("call print");

  await expect(step(playground, "jump threading")).toHaveCount(0);
  await step(playground, "changed nothing").click();
  await step(playground, "jump threading").first().click();
  await expect(playground.region("About this step")).toContainText("This run changed nothing");
});

test("Why leads to the run of the pass that removed a line", async ({ newcomer, page }) => {
  await page.getByRole("button", { name: "constant propagation" }).first().click();
  await expect(step(newcomer, "constant propagation")).toHaveAttribute("aria-current", "step");
  await expect(newcomer.region("About this step")).toContainText("never runs");
  await expect(page.locator(".box.removed")).toHaveCount(1);
});

test("a link keeps the step of a replay", async ({ playground, page }) => {
  await playground.pick("Examples", "Four values, three registers");
  await playground.button("Spill").click();
  await expect(sentence(page)).toContainText("cheap to spill");
  const other = await page.context().newPage();
  await other.goto(await playground.share());
  await expect(sentence(other)).toContainText("cheap to spill");
});

test("a graph that is too large gives way to text", async ({ playground, page }) => {
  await playground.write(
    `x = input();\n${"if (x > 1) { x = x - input(); }\n".repeat(60)}print(x);`,
  );
  await playground.choose("View", "Passes");
  await expect(page.locator(".limit")).toContainText("up to 80 blocks");
  await expect(page.getByRole("listbox", { name: "Code after this step" })).toContainText("goto");
  await playground.choose("View", "Allocation");
  await expect(page.locator(".limit")).toContainText("up to 40 nodes");
  await expect(drawing(page, "Interference graph")).toBeVisible();
});

test("K is lowered to 3, a spill is replayed, and the result runs", async ({
  playground,
  page,
}) => {
  await playground.pick("Examples", "Four values, three registers");
  const colours = page.getByRole("combobox", { name: "K, the number of registers" });
  await colours.selectOption("all");
  await expect(sentence(page)).toContainText("K = 15");
  await expect(playground.button("Spill")).toBeDisabled();
  await colours.selectOption("3");
  await expect(sentence(page)).toContainText("K = 3");

  const details = playground.region("Details");
  await page.getByRole("option", { name: /^L1: live-in/ }).click();
  await expect(details).toContainText("Live-inbase.1 extra.1");
  await playground.button("extra.1").click();
  await expect(details).toContainText(
    "movq %rdx, extra.1 (L0, line 1) writes extra.1 while base.1",
  );

  await playground.button("Next").click();
  await expect(sentence(page)).toContainText(/fewer than K|A move joins/);
  await playground.button("Spill").click();
  await expect(sentence(page)).toContainText("extra.1 is cheap to spill");
  await playground.button("Rewrite").click();
  await expect(sentence(page)).toContainText("extra.1 is spilled to slot0");
  await playground.picture("allocation-spill");
  const { name, viewer } = await exported(playground);
  expect(name).toBe("power-interference.svg");
  await expect(viewer.locator("svg")).toContainText("extra.1spilled");

  await playground.button("Done").click();
  await expect(page.getByRole("listbox", { name: "Live ranges" })).toContainText("(slot0)");
  await playground.button("Run the result").click();
  await expect(playground.button("Run the result")).toBeHidden();
  await expect(playground.button("Flags")).toContainText("--regs=3");

  await playground.press("Run");
  await expect(playground.region("Console")).toContainText("1029");
});

test("fixed registers are drawn only when asked for", async ({ playground, page }) => {
  await playground.pick("Examples", "Four values, three registers");
  await expect(drawing(page, "Interference graph")).toContainText("base.1");
  await expect(drawing(page, "Interference graph")).not.toContainText("rdi");
  await playground.button("Fixed registers").click();
  await expect(drawing(page, "Interference graph")).toContainText("rdi");
});

for (const [colorScheme, width, height] of [
  ["light", 1280, 720],
  ["dark", 1280, 720],
  ["light", 390, 844],
] as const) {
  test(`axe finds nothing in either view: ${colorScheme}, ${width} wide`, async ({
    playground,
    page,
  }) => {
    await page.setViewportSize({ width, height });
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await playground.pick("Examples", "Where phis stand");
    await playground.choose("View", "Passes");
    await expect(drawing(page, "Control-flow graph")).toBeVisible();
    await expectAccessible(page);
    await playground.choose("Show as", "Diff");
    await expectAccessible(page);
    await playground.pick("Examples", "Four values, three registers");
    await playground.choose("View", "Allocation");
    await playground.button("Rewrite").click();
    await expect(sentence(page)).toContainText("is spilled");
    await expectAccessible(page);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
  });
}
