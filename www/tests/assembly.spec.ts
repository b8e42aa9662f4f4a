import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { expectAccessible, type Playground, test } from "./playground";

const SQUARE = `int printf(const char *, ...);
int square(int x) {
    return x * x;
}
int main(void) {
    printf("%d\\n", square(7));
}
`;

const gcc = (...flags: string[]) =>
  execFileSync("gcc", ["-S", "-fcf-protection=none", ...flags, "-x", "c", "-o", "-", "-"], {
    input: SQUARE,
    encoding: "utf8",
  });

async function takeFromColumn(playground: Playground, number: number, item: string) {
  await playground.column(number).getByRole("button", { name: "Copy or download" }).click();
  await playground.button(item).click();
}

test("gcc's output is pasted, stepped through and reported on", async ({ newcomer, page }) => {
  await newcomer.write(gcc("-O0"));
  await newcomer.button("Switch to Assembly").click();
  await expect(newcomer.column(1)).toContainText(/0f af c0\s*imull %eax, %eax/);
  await expect(newcomer.column(2)).toBeHidden();
  await newcomer.picture("assembly-source");

  await newcomer.choose("View", "Run");
  await expect(newcomer.state).toHaveText("At the start");
  const next = page.locator(".row[aria-current]");
  for (let step = 0; step < 8; step++) await newcomer.press("Step");
  await expect(next).toContainText("imull %eax, %eax");
  await newcomer.press("Step");
  await expect(newcomer.register("rax").last()).toContainText("49");
  await expect(newcomer.region("Stack").getByRole("table", { name: "square" })).toContainText(
    "saved rbp",
  );
  await newcomer.picture("assembly-run");
  await newcomer.press("Run");
  await expect(newcomer.region("Console")).toHaveText("49");

  await page.getByRole("button", { name: "Report", exact: true }).click();
  const download = page.waitForEvent("download");
  await newcomer.button("Markdown").click();
  expect(readFileSync(await (await download).path(), "utf8")).toContain("imull");
});

test("an unknown instruction is underlined, and views without a subject say so", async ({
  newcomer,
  page,
}) => {
  await newcomer.choose("Language", "Assembly");
  await expect(newcomer.editor).toContainText("Euclid");
  await newcomer.picture("assembly-example");
  await newcomer.write("main:\n    mvol $1, %eax\n    ret\n");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("mvol");
  await expect(page.getByText("did you mean").first()).toContainText("movl");
  await newcomer.write("main:\n    ret\n");
  for (const view of ["Passes", "Allocation"]) {
    await newcomer.choose("View", view);
    await expect(page.locator(".notice")).toContainText("Assembly is machine code already");
  }
});

test("our own assembly opens for editing, and runs", async ({ newcomer }) => {
  await newcomer.write(SQUARE);
  await expect(newcomer.column(1)).toContainText("call square");
  await takeFromColumn(newcomer, 1, "Edit this assembly");
  await expect(newcomer.editor).toContainText(".globl square");
  await newcomer.choose("View", "Run");
  await expect(newcomer.state).toHaveText("At the start");
  await newcomer.press("Run");
  await expect(newcomer.region("Console")).toHaveText("49");
});

test("a column holds pasted assembly, in the source's colours", async ({ newcomer, page }) => {
  await newcomer.write(SQUARE);
  const column = newcomer.column(2);
  await column.getByLabel("Target").selectOption("pasted");
  const text = column.getByRole("textbox", { name: "Pasted assembly" });
  await newcomer.picture("assembly-empty-column");
  await text.fill("nop\npusj rbp");
  await expect(column).toContainText("Line 2: unknown instruction pusj");
  await text.fill(gcc("-O1", "-g", "-masm=intel"));
  await column.getByRole("option", { name: /imull %edi, %edi/ }).click();
  await expect(newcomer.region("Remarks")).toContainText("Line 3");
  await newcomer.picture("assembly-pasted");
  await expectAccessible(page);
});

test("an example has gcc's and clang's output until it is edited", async ({ newcomer, page }) => {
  await newcomer.pick("Examples", "Hello");
  const [left, right] = [newcomer.column(1), newcomer.column(2)];
  await left.getByLabel("Target").selectOption("gcc");
  await right.getByLabel("Target").selectOption("clang");
  await expect(left.getByLabel("Target").locator(":checked")).toHaveText(/^gcc \d+\.\d+/);
  await left.getByLabel("Optimization level").selectOption("O2");
  await expect(left).toContainText(/movl \$42, %esi\s*.*leaq \.LC0/);
  await expect(right).toContainText("callq printf@PLT");
  await newcomer.picture("assembly-recorded");
  await expectAccessible(page);

  await takeFromColumn(newcomer, 2, "Step through it");
  await expect(newcomer.state).toHaveText("At the start");
  await newcomer.press("Run");
  await expect(newcomer.region("Console")).toHaveText("The answer is 42");

  await newcomer.choose("View", "Compare");
  await newcomer.write(SQUARE);
  await expect(left).toContainText("recorded only for the C examples");
});
