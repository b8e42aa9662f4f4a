// The Report view: reading it, running a call, and taking it away.

import { readFile } from "node:fs/promises";
import { expect } from "@playwright/test";
import { expectAccessible, type Playground, test } from "./playground";

const SUM = `int sum(const int *values, int count) {
    int total = 0; // <img src=x>
    for (int i = 0; i < count; i++)
        total += values[i];
    return total;
}`;

async function openReport(playground: Playground, program: string) {
  await playground.write(program);
  await playground.choose("View", "Report");
  return playground.region("Report");
}

async function download(playground: Playground, format: string) {
  const started = playground.page.waitForEvent("download");
  await playground.button(format).click();
  const file = await started;
  return { name: file.suggestedFilename(), text: await readFile(await file.path(), "utf8") };
}

test("a report is read, run on a call and downloaded", async ({ newcomer, page }) => {
  const report = await openReport(newcomer, SUM);
  await expect(report).toContainText("Loop vectorization.");
  await expect(report).toContainText("Nothing was run");
  const call = page.getByRole("textbox", { name: "Run", exact: true });
  await call.fill("sun([1], 1)");
  await expect(page.locator(".report-view .refusal")).toContainText("did you mean sum?");
  await call.fill("sum([7; 100], 100)");
  await expect(report).toContainText("returns 700");
  await expect(report.locator("img")).toHaveCount(0);
  await newcomer.picture("report");
  await expectAccessible(page);
  await page.emulateMedia({ colorScheme: "dark" });
  await report.getByRole("heading", { name: "sum, -O2" }).evaluate((it) => it.scrollIntoView());
  await newcomer.picture("report-dark");
  await expectAccessible(page);

  const markdown = await download(newcomer, "Markdown");
  expect(markdown.name).toBe("main-autopsy.md");
  expect(markdown.text).toContain("## Function `sum`");
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await newcomer.button("Copy as Markdown").click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe(markdown.text);
  await newcomer.button("-O3").click();
  await expect(report).not.toContainText("-O3");
  const facts = JSON.parse((await download(newcomer, "JSON")).text);
  expect(facts.versions).toMatchObject([{ label: "-O0" }, { label: "-O2" }]);

  await newcomer.button("Worksheet").click();
  await expect(report).toContainText("Worksheet on");
  await page.setContent((await download(newcomer, "HTML")).text);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Worksheet on main.c");
  await expect(page.locator("main")).toContainText("<img src=x>");
  await expect(page.locator("main")).not.toContainText("side by side");
  await expectAccessible(page);
});

test("it takes input, and stops a program that never ends", async ({ newcomer, page }) => {
  const program = "int getchar(void);\nint main(void) { while (getchar() != 'q'); return 7; }";
  const report = await openReport(newcomer, program);
  await expect(report).toContainText("was stopped");
  await page.getByRole("textbox", { name: "Input", exact: true }).fill("abq");
  await expect(report).toContainText("exits with status 7");
});

test("a long report comes a part at a time", async ({ newcomer }) => {
  const functions = Array.from(
    { length: 60 },
    (_, it) => `int f${it}(int x) { return x * ${it}; }`,
  );
  const report = await openReport(newcomer, functions.join("\n"));
  await expect(report).toContainText("f0, -O2");
  await expect(report).not.toContainText("f59, -O2");
  await newcomer.button("Show more of the report").click();
  await expect(report).toContainText("f59, -O2");
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true });

  test("the report fits", async ({ newcomer, page }) => {
    const report = await openReport(newcomer, `${SUM}\nint main(void) { return sum(0, 0); }`);
    await expect(report).toContainText("the same output and result");
    await newcomer.picture("report-phone");
    expect(await report.evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
    await expectAccessible(page);
  });
});
