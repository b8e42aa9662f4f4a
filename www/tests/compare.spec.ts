import { readdirSync, readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { FIBONACCI, test } from "./playground";

test("a first visit opens on an example whose vanished line says why", async ({ newcomer }) => {
  await expect(newcomer.column(1).getByLabel("Optimization level")).toHaveValue("O0");
  await expect(newcomer.column(2).getByLabel("Optimization level")).toHaveValue("O2");
  await expect(
    newcomer.column(1).getByRole("option", { selected: true, name: /1000/ }),
  ).toBeVisible();
  await expect(newcomer.column(2)).not.toContainText("1000");
  await expect(newcomer.region("Remarks")).toContainText("-O2 no code");
  await expect(newcomer.region("Remarks")).toContainText("this never runs");
  await newcomer.picture("first-visit");
  await newcomer.button("Next example").click();
  await expect(newcomer.page.locator(".hint")).toContainText("2 of");
});

test("a column shows chosen functions, and a diff that copies as text", async ({
  playground,
  page,
  context,
}) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await playground.write(
    "fun half(x) { return x / 2; }\nfun other() { return 777; }\nprint(half(9));",
  );
  const column = playground.column(2);
  await expect(column).toContainText("777");
  await column.getByRole("button", { name: "Functions" }).click();
  await column.getByRole("checkbox", { name: "half" }).click();
  await page.keyboard.press("Escape");
  await expect(column).not.toContainText("777");
  await column.getByRole("button", { name: "Diff" }).click();
  await expect(column.getByRole("option", { name: /removed.*idivq/ })).toBeVisible();
  await expect(column.getByRole("option", { name: /added.*sarq/ })).toBeVisible();
  await column.getByRole("button", { name: "Copy or download" }).click();
  await playground.button("Copy as text").click();
  await expect(playground.button("Copy as text")).toHaveText("Copied");
  await playground.picture("diff");
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  expect(copied).toMatch(/^ half:\n(.*\n)*- +idivq (.*\n)*\+ +sarq /);
});

test("C that is pasted as Toy is recognized", async ({ playground }) => {
  await playground.write("int twice(int x) { return 2 * x; }");
  await playground.button("Switch to C").click();
  await expect(playground.column(2)).toContainText("twice:");
});

test("the syntax that the reader prefers holds for the next example", async ({
  playground,
  page,
}) => {
  await playground.button("Settings").click();
  await page.getByRole("group", { name: "Syntax" }).getByRole("button", { name: "Intel" }).click();
  await expect(playground.column(1)).toContainText("push rbp");
  await page.reload();
  await playground.pick("Examples", "Hello, C");
  await expect(playground.column(1)).toContainText("printf");
  await expect(playground.column(1)).toContainText("push rbp");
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
  await column.getByRole("checkbox", { name: "inlining", exact: true }).click();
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

test("C without a main compiles, and Run opens on a call of its function", async ({
  playground,
}) => {
  await playground.write("int twice(int x) { return 2 * x; }");
  await playground.choose("Language", "C");
  await expect(playground.column(2)).toContainText("twice:");
  await playground.choose("View", "Run");
  await expect(playground.state).toHaveText("At the start");
  await expect(playground.page.getByRole("listbox")).toContainText("twice:");
});

test("a long program draws only the rows in view", async ({ playground }) => {
  await playground.write(Array.from({ length: 5000 }, (_, index) => `print(${index});`).join("\n"));
  await expect(playground.column(1)).toContainText(/10,\d{3} instructions/);
  await playground.editor.press("ArrowUp");
  await expect(playground.column(1)).toContainText("$4998");
  expect(await playground.column(1).locator(".row").count()).toBeLessThan(100);
});

test("a column downloads as assembly, as an object and with Toy's runtime", async ({
  playground,
  page,
}) => {
  const files = {
    "Assembly (.s)": ".globl main",
    "Object file (.o)": "\x7fELF",
    "Toy's runtime (.c)": "print_int",
  };
  for (const [item, contents] of Object.entries(files)) {
    await playground.column(2).getByRole("button", { name: "Copy or download" }).click();
    const download = page.waitForEvent("download");
    await playground.button(item).click();
    expect(readFileSync(await (await download).path(), "latin1")).toContain(contents);
  }
});

test("every example opens in its view with no problem", async ({ playground, page }) => {
  const folder = "../fixtures/examples";
  for (const program of readdirSync(folder).filter((name) => /\.(toy|c|ir|s)$/.test(name))) {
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
