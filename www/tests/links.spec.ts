import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { FIBONACCI, NATIVE, Playground, test } from "./playground";

async function linkTo(playground: Playground, text: string) {
  await playground.write(text);
  return playground.share();
}

test("a link opens in a clean profile with its source, options and line", async ({
  playground,
  browser,
}) => {
  await playground.column(2).getByLabel("Target").selectOption("llvm");
  const link = await linkTo(playground, FIBONACCI);
  const other = await new Playground(await browser.newPage()).open(link);
  await expect(other.column(2)).toContainText("define");
  await expect(other.region("Remarks")).toContainText("Line 5print(fib(10));");
  await other.page.close();
});

test("a link from the middle of a run opens in a clean profile at the same step", async ({
  playground,
  browser,
}) => {
  await playground.startRun(FIBONACCI);
  for (let steps = 0; steps < 14; steps++) await playground.press("Step");
  await expect(playground.executed).toContainText("14");
  const link = await playground.share();
  const other = await new Playground(await browser.newPage()).open(link);
  await expect(other.executed).toContainText("14");
  for (const name of ["rip", "rsp", "rdi"]) {
    await expect(other.register(name).first()).toHaveText(
      (await playground.register(name).first().textContent()) ?? "",
    );
  }
  await other.picture("shared-run");
  await other.press("Run");
  await expect(other.region("Console")).toContainText("55");
  await other.page.close();
});

/** People keep links. This one may never be changed to make the test pass. */
const VERSION_1 = [
  "v1.eNqtUkFOwzAQ_Iq1CNSiQtMiEGoRX-DCrenBTTbFkrOJHDstqvoALghewBf4FxeewG6SVhUSEodGOezsjjMzG2_Aa",
  "loGvUSYQAID8Lj2XJ4YSmxIUd1VPjXF5dN9TIa88iuTYE-qdV9tlEMfHKmxOlfrqdqq4VB9vb-pr89P9f3x-tKeybWhX",
  "l2YlE_EpPiRLoV8gW7aNqpEU9aL4TSNYaDO2lm_G5aO-d00JiG0LjrWjpYVTvWmUxbZxsQvh7GGONd4ALXBFadyQboCK",
  "phsICnyUjtsSxty4u5sAxZrtMx-iJicWb3kNshqtFuiLMfaOmdcrYxPnrD51OLZS5FpW-EASOeCvAsMUuMw8aY-mHMeU",
  "WjQljUCMaFo5OdyIMv2wwM74wM7FxkVF4aagAfO1rc3xzAm81--QP4i7N01jDlzZKX7_Um1tzv6Y3tH8vif5UHJt1sUW",
  "DvkSL7zkmhr28pQGbzEuxpfjSItASt26h9NzvciEoQlTK6jqL1NnYpOU4dVtYMr3WWZzbf8_AC38hpv",
].join("");

test("a version 1 link opens whole", async ({ page }) => {
  const playground = await new Playground(page).open(`./#${VERSION_1}`);
  await expect(playground.editor).toContainText("int twice(int x) { return 2 * x; } // 두 배 🎉");
  await expect(playground.executed).toContainText("500");
  await expect(page.getByLabel("Optimization level")).toHaveValue("O1");
  await expect(playground.region("Console")).toContainText(/21\s*42/);
  await playground.choose("View", "Compare");
  await expect(playground.column(1).getByLabel("Target")).toHaveValue("llvm");
  const column = playground.column(2);
  await expect(column.getByRole("button", { name: "Flags" })).toHaveText("-fno-inline");
  await expect(column.getByRole("option", { name: /removed.*push rbp/ })).toBeVisible();
  await expect(column).not.toContainText("twice:");
});

test("a link from toyc share opens at its step, with its input", async ({ page, baseURL }) => {
  const input = test.info().outputPath("input");
  writeFileSync(input, "21\n");
  const options = [
    "-x",
    "toy",
    "--view",
    "run",
    "--step",
    "1000",
    "--input",
    input,
    "--base",
    baseURL ?? "",
  ];
  const program = "print(input() * 2); while (true) {}";
  const link = execFileSync(NATIVE, ["share", "-", ...options], {
    input: program,
    encoding: "utf8",
  });
  const playground = await new Playground(page).open(link.trim());
  await expect(playground.executed).toContainText("1,000");
  await expect(playground.region("Console")).toContainText("42");
});

for (const storage of ["works", "is refused"]) {
  test(`a link over a draft gives it back, where storage ${storage}`, async ({
    playground,
    page,
  }) => {
    const link = await linkTo(playground, "print(111);");
    if (storage === "is refused") {
      await page.evaluate(() => {
        IDBObjectStore.prototype.put = () => {
          throw new DOMException("full", "QuotaExceededError");
        };
      });
    }
    await playground.pick("Drafts", "New program");
    await playground.write("print(222);");
    await expect(playground.region("Source")).toContainText(
      storage === "works" ? "Draft saved" : "Not saved",
    );
    await page.goto(link);
    await expect(playground.editor).toHaveText("print(111);");
    await expect(playground.column(1)).toContainText("$111");
    await playground.picture("link-over-draft");
    await playground.button("Back to my draft").click();
    await expect(playground.editor).toHaveText("print(222);");
    await page.goto(link);
    await expect(playground.editor).toHaveText("print(111);");
    await playground.write("print(333);");
    await playground.pick("Drafts", "print(222);");
    await expect(playground.editor).toHaveText("print(222);");
  });
}

test("edits to a link's program survive a reload", async ({ playground, page, context }) => {
  const link = await linkTo(playground, "print(111);");
  await page.close();
  const other = await new Playground(await context.newPage()).open(link);
  await expect(other.button("Back to my draft")).toBeVisible();
  await other.write("print(222);");
  await expect(other.column(1)).toContainText("$222");
  await other.page.reload();
  await expect(other.editor).toHaveText("print(222);");
});

test("a damaged link gives a message and loses nothing", async ({ playground, page }) => {
  const link = await linkTo(playground, "print(111);");
  await playground.write("print(222);");
  await page.goto(link.slice(0, -9));
  await expect(page.getByRole("alert")).toContainText("the link is damaged");
  await expect(playground.column(1)).toContainText("$222");
  await playground.picture("damaged-link");
  await page.reload();
  await expect(page.getByRole("alert")).toContainText("the link is damaged");
  await expect(playground.editor).toHaveText("print(222);");
});
