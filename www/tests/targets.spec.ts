import { expect } from "@playwright/test";
import { test } from "./playground";

test("a column shows stack bytecode or LLVM IR, linked to the source", async ({
  playground,
  page,
}) => {
  await playground.write("fun mix(b, c, d) {\na = b + c * d;\nreturn a;\n}\nprint(mix(1, 2, 3));");
  await playground.column(1).getByLabel("Target").selectOption("bytecode");
  await playground.column(2).getByLabel("Target").selectOption("llvm");
  await playground.column(2).getByLabel("Optimization level").selectOption("Og");
  const multiplication = playground.column(2).getByRole("option", { name: /= mul i64/ });
  await multiplication.click();
  const line = page.locator(".cm-activeLine");
  await expect(line).toHaveText("a = b + c * d;");
  const bytecode = playground.column(1).locator(".row[aria-selected=true] .text");
  await expect(bytecode).toHaveText(["load b", "load c", "load d", "mul", "add", "store a"]);
  const hue = await line.evaluate((element) => getComputedStyle(element).getPropertyValue("--hue"));
  expect(hue).not.toBe("");
  await expect(multiplication).toHaveCSS("--hue", hue);
  await expect(bytecode.first()).toHaveCSS("--hue", hue);
  await playground.button("Whole line").click();
  await expect(playground.region("Remarks")).toContainText("-O0 Bytecode 6 instructions");
});

test("IR is a source language, with errors in place", async ({ playground, page }) => {
  const program = (label: string) => `function main() {
    n = 3
again:
    call print_int(n)
    n = n - 1
    if n > 0 goto ${label}
}`;
  await playground.choose("Language", "IR");
  await playground.write(program("nowhere"));
  await expect(page.locator(".cm-lintRange-error")).toHaveText("nowhere");
  await playground.startRun(program("again"));
  await playground.press("Run");
  await expect(playground.region("Console")).toHaveText("3 2 1");
});
