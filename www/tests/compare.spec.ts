import { readdirSync, readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { FIBONACCI, test } from "./playground";

test("a first visit opens on an example whose vanished line says why", async ({ playground }) => {
  await expect(playground.column(1).getByLabel("Optimization level")).toHaveValue("O0");
  await expect(playground.column(2).getByLabel("Optimization level")).toHaveValue("O2");
  await expect(
    playground.column(1).getByRole("option", { selected: true, name: /500/ }),
  ).toBeVisible();
  await expect(playground.column(2)).not.toContainText("500");
  await expect(playground.region("Remarks")).toContainText("-O2 no code");
  await expect(playground.region("Remarks")).toContainText("this never runs");
});

test("each column has its own switches", async ({ playground }) => {
  await playground.write(FIBONACCI);
  const [first, second] = [playground.column(1), playground.column(2)];
  await expect(first).toContainText(/prologue\s*1\s*55\s*pushq %rbp/);
  for (const name of ["Intel", "Bytes", "Directives"])
    await first.getByRole("button", { name }).click();
  await expect(first).toContainText(/prologue\s*1\s*push rbp/);
  await expect(first).toContainText(".cfi_startproc");
  await expect(second).toContainText("%rdi");
  await expect(second).not.toContainText(".cfi_startproc");
});

test("a column's flags change its code, and a bad one gives a message", async ({ playground }) => {
  await playground.write("fun twice(x) { return x + x; }\nprint(twice(input()));");
  const column = playground.column(2);
  await expect(column).toContainText("twice:");
  await expect(column).not.toContainText(/call\s*twice/);
  await column.getByRole("button", { name: "Flags" }).click();
  await column.getByRole("checkbox", { name: "inlining" }).click();
  await expect(column).toContainText(/call\s*twice/);
  const text = column.getByRole("textbox", { name: "Flags as text" });
  await expect(text).toHaveValue("-fno-inline");
  await text.fill("-fno-inlin");
  await text.press("Enter");
  await expect(column.getByRole("alert")).toContainText("did you mean -fno-inline?");
  await expect(playground.column(1)).toContainText("twice:");
});

test("there are one to four columns", async ({ playground }) => {
  await playground.button("Column").click();
  await playground.button("Column").click();
  await expect(playground.column(4).getByRole("listbox")).toBeVisible();
  await expect(playground.button("Column")).toBeHidden();
  for (let left = 4; left > 1; left--) await playground.button("Close column").first().click();
  await expect(playground.button("Close column")).toBeHidden();
});

test("the highlight follows the cursor, and the cursor follows a row", async ({
  playground,
  page,
}) => {
  await playground.write("a = input();\nprint(a * 12345);\nprint(a + 777);");
  const selected = playground
    .column(1)
    .getByRole("listbox")
    .getByRole("option", { selected: true });
  await expect(selected.filter({ hasText: "777" })).toBeVisible();
  await page.keyboard.press("ArrowUp");
  await expect(selected.filter({ hasText: "12345" })).toBeVisible();
  await playground
    .column(2)
    .getByRole("option", { name: /read_int/ })
    .click();
  await expect(page.locator(".cm-activeLine")).toHaveText("a = input();");
});

test("an error is underlined in place, and the last good code stays", async ({
  playground,
  page,
}) => {
  await playground.write("print(4242);");
  await expect(playground.column(1)).toContainText("4242");
  await playground.write("// 🎉 한국어 বাংলা\nprint(/* 🎉 */ missing + 1);");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("missing");
  await expect(page.getByRole("list", { name: "Problems" })).toContainText("Line 2");
  const listing = playground.column(1).getByRole("listbox");
  await expect(listing).toContainText("4242");
  await expect(listing).toHaveCSS("opacity", "0.45");
  await playground.write("print(1);");
  await expect(page.locator(".cm-lintRange-error")).toHaveCount(0);
  await expect(listing).toHaveCSS("opacity", "1");
});

test("C without a main compiles, and says why it cannot run", async ({ playground }) => {
  await playground.write("int twice(int x) { return 2 * x; }");
  await playground.choose("Language", "C");
  await expect(playground.column(2)).toContainText("twice:");
  await playground.choose("View", "Run");
  await expect(playground.state).toContainText("no main function");
});

test("a long program draws only the rows in view", async ({ playground }) => {
  await playground.write(Array.from({ length: 5000 }, (_, index) => `print(${index});`).join("\n"));
  await expect(playground.column(1)).toContainText(/10,\d{3} instructions/);
  await playground.editor.press("ArrowUp");
  await expect(playground.column(1)).toContainText("$4998");
  expect(await playground.column(1).locator(".row").count()).toBeLessThan(100);
});

test("the deepest nesting compiles, and deeper is an error", async ({ playground, page }) => {
  const nested = (depth: number) => `${"(".repeat(depth)}${depth}${")".repeat(depth)}`;
  const programs = { Toy: "print(#);", C: "int main(void) { return #; }" };
  for (const [language, program] of Object.entries(programs)) {
    await playground.write(program.replace("#", nested(5000)));
    await playground.choose("Language", language);
    await expect(page.getByRole("list", { name: "Problems" })).toContainText("nest");
    await playground.write(program.replace("#", nested(290)));
    await expect(page.getByRole("list", { name: "Problems" })).toBeHidden();
    await expect(playground.column(1)).toContainText("$290");
  }
});

test("a column downloads as assembly", async ({ playground, page }) => {
  await playground.column(2).getByRole("button", { name: "Download" }).click();
  const download = page.waitForEvent("download");
  await playground.button("Assembly (.s)").click();
  expect(readFileSync(await (await download).path(), "utf8")).toContain(".globl main");
});

test("every example opens in its view with no problem", async ({ playground, page }) => {
  const folder = "../fixtures/examples";
  for (const program of readdirSync(folder).filter((name) => /\.(toy|c|ir)$/.test(name))) {
    const description = readFileSync(`${folder}/${program.replace(/\w+$/, "json")}`, "utf8");
    const { title, view, views, line } = JSON.parse(description);
    await playground.pick("Examples", title);
    await expect(page.locator(".hint")).toContainText(title);
    if (view === "run") {
      await expect(playground.state).toHaveText("At the start");
    } else if (view === "compare") {
      const text = readFileSync(`${folder}/${program}`, "utf8").split("\n")[line - 1] ?? "";
      await expect(playground.region("Remarks")).toContainText(`Line ${line}${text.trim()}`);
      await expect(page.getByRole("listbox")).toHaveCount(views.compare.columns.length);
    }
    await expect(page.getByRole("list", { name: "Problems" })).toBeHidden();
  }
});
