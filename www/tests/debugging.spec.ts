// Walks through programs in the Run view, as a student would.

import { expect, type Page } from "@playwright/test";
import { expectAccessible, FIBONACCI, test } from "./playground";

const story = (page: Page) => page.getByRole("region", { name: "What is happening" });
const nextRow = (page: Page) => page.locator(".row[aria-current]");
const frames = (page: Page) => page.locator(".stack .frame");

function slot(page: Page, name: string) {
  const label = page.locator(`.name[title="${name}"]`);
  return frames(page).getByRole("row").filter({ has: label }).last().getByRole("button");
}

async function breakOnLine(page: Page, line: number) {
  const gutter = page.locator(".breakpoints .cm-gutterElement");
  await gutter.nth(line - 1).click();
  await expect(gutter.nth(line - 1)).toHaveClass(/has-breakpoint/);
}

test("a recursive call is entered, left and undone", async ({ playground, page }) => {
  await playground.startRun(FIBONACCI);
  await breakOnLine(page, 3);
  for (const [depth, n] of ["10", "9", "8"].entries()) {
    await playground.press("Run");
    await expect(frames(page)).toHaveCount(depth + 2);
    await expect(slot(page, "n")).toHaveText(n);
  }
  await expect(story(page)).toContainText("At a breakpoint");
  await playground.picture("recursion");
  await playground.press("Run back");
  await expect(slot(page, "n")).toHaveText("9");

  await page.keyboard.press("F2");
  await expect(page.locator(".has-breakpoint")).toHaveCount(0);
  await playground.press("Out");
  await expect(playground.register("rax")).toContainText("34");
  await expect(frames(page)).toHaveCount(2);
  await page.keyboard.press("Shift+N");
  await expect(nextRow(page)).toContainText("call fib");
  await playground.choose("Step by", "Line");
  await playground.press("Over");
  await expect(playground.state).toHaveText("Paused on line 5");
  await expect(playground.register("rax")).toContainText("55");
  await expect(page.locator(".row", { hasText: "addq" }).locator(".times")).toHaveText("88");

  await page.getByRole("slider", { name: "Timeline" }).fill("2");
  await expect(playground.executed).toHaveText("2 instructions run");
});

test("two of eight arguments lie above the return address", async ({ playground, page }) => {
  await playground.startRun(`fun last(a, b, c, d, e, f, g, h) {
return g - h;
}
print(last(1, 2, 3, 4, 5, 6, 70, 8));`);
  await breakOnLine(page, 1);
  await playground.press("Run");
  await expect(playground.register("r9")).toContainText("6");
  await expect(page.locator(".stack .name")).toContainText([
    "argument h",
    "argument g",
    "return address",
  ]);
  await expect(slot(page, "argument g")).toHaveText("70");

  await slot(page, "argument g").click();
  await playground.button("Who wrote this last?").click();
  await expect(nextRow(page)).toContainText("$70");
  await playground.register("rsp").click();
  await page.keyboard.press("w");
  await expect(nextRow(page)).toContainText(/subq .*%rsp/);
});

test("a vector loop shows its lanes, and the array afterwards", async ({ playground, page }) => {
  await playground.choose("Language", "C");
  await playground.startRun(
    "void add(int *a, int n) {\nfor (int i = 0; i < n; i++) a[i] += 10;\n}",
  );
  const call = page.getByRole("textbox", { name: "Call" });
  await expect(call).toHaveValue("add([3, 1, 2], 3)");
  await call.fill("add([1, 2, 3, 4; 4], 16)");
  await call.press("Enter");
  await page.getByLabel("Optimization level").selectOption("O2");
  await page.locator(".row", { hasText: "paddd" }).first().locator(".margin").click();
  await playground.press("Run");
  await expect(nextRow(page)).toContainText("paddd");
  await expect(page.locator(".vectors")).toContainText("1 2 3 4");
  await playground.press("Step");
  await expect(page.locator(".vectors mark")).toHaveText(["11", "12", "13", "14"]);
  await playground.picture("vectors");
  await page.getByLabel("Number format").selectOption("hex");
  await expect(page.locator(".vectors")).toContainText("0xb 0xc 0xd 0xe");

  await page.locator(".margin:has(.breakpoint)").click();
  await playground.press("Run");
  await expect(story(page)).toContainText("a = [11, 12, 13, 14, 11,");
});

test("an overflow is traced from the crash to its write", async ({ playground, page }) => {
  await playground.pick("Examples", "A buffer overflow");
  await expect(playground.state).toHaveText("At the start");
  await playground.press("Run");
  await playground.button("Hex").click();
  await page.keyboard.type(`${"41 ".repeat(24)}42 42 42 42 42 42 0a\n`);
  await expect(playground.state).toContainText("not code, at address 0x424242424242");
  await expect(page.locator(".is-overwritten")).toContainText(/return address.*BBBBBB/);
  await expect(story(page)).toContainText("overwritten by the call of scanf on line 6");
  await expect(page.locator(".row:has(.is-culprit)")).toContainText("scanf");
  await slot(page, "return address").click();
  await expectAccessible(page);
  await playground.picture("overflow");

  await playground.button("Go to the write").click();
  await expect(playground.state).toHaveText("In scanf, called on line 6");
  await expect(page.locator(".is-overwritten")).toHaveCount(0);
  await playground.press("Step");
  await expect(page.locator(".is-overwritten mark")).toHaveText("0x424242424242");

  await playground.button("Flags").click();
  await page.getByLabel("Flags as text").fill("-fstack-protector");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
  await expect(playground.state).toHaveText("At the start");
  await playground.press("Run");
  await expect(playground.state).toContainText("stack smashing detected");
  await expect(story(page)).toContainText("The canary of greet was overwritten");
});

test("a watchpoint stops after a write, on the stack machine too", async ({ playground, page }) => {
  await playground.choose("Language", "C");
  await playground.startRun("int main(int n, char **w) {\nlong a[1];\na[0] = 6 * n;\nreturn *a; }");
  await page.getByLabel("Engine").selectOption("bytecode");
  await page.getByLabel("Program arguments").fill("one 'two three'");
  await page.keyboard.press("Enter");
  await slot(page, "a").click();
  await playground.button("Watch").click();
  await playground.press("Run");
  await expect(story(page)).toContainText("wrote to a");
  await playground.press("Back");
  await expect(playground.region("Operand stack").getByRole("button").last()).toHaveText("18");
  await playground.picture("stack-machine");
});

test("a link reopens a run at its step, with its input", async ({ playground, page }) => {
  await playground.startRun("print(input() + 1); print(2);");
  await playground.press("Run");
  await page.getByRole("textbox", { name: "Input" }).fill("41");
  await playground.button("Send").click();
  await expect(playground.state).toHaveText("Exited with status 0");
  await playground.press("Back");
  await expect(playground.state).toContainText("Paused");
  const executed = await playground.executed.innerText();
  const link = await playground.share();
  await page.goto("about:blank");
  await page.goto(link);
  await expect(playground.executed).toHaveText(executed);
  await expect(playground.region("Console")).toHaveText("41 42 2");
});

test("a distant jump shows its progress and can be cancelled", async ({ playground, page }) => {
  await playground.startRun("i = 0;\nwhile (true) { i = i + 1; }");
  await playground.press("Run");
  await expect(playground.executed).toHaveText(/^\d{2,3},\d{3},\d{3} /);
  await playground.press("Stop");
  await expect(playground.state).toContainText("Paused");
  await playground.register("r15").click();
  await page.keyboard.press("w");
  await expect(page.getByRole("progressbar")).toBeVisible();
  await playground.press("Stop");
  await expect(playground.state).toContainText("Paused");
});

test("assembly is stepped, with a frame drawn from its pushes", async ({ playground, page }) => {
  await playground.choose("Language", "Assembly");
  await playground.startRun(`.globl main
main: pushq %rbx
subq $16, %rsp
movl $7, 4(%rsp)
movl 4(%rsp), %eax
addq $16, %rsp
popq %rbx
ret`);
  await breakOnLine(page, 5);
  await playground.press("Run");
  await expect(slot(page, "saved rbx")).toBeVisible();
  await expect(slot(page, "[rsp+4]")).toHaveText("7");
  await playground.picture("assembly");
  await playground.press("Run");
  await expect(playground.state).toHaveText("Exited with status 7");
});

test.describe("on a phone in the dark", () => {
  test.use({ viewport: { width: 390, height: 844 }, colorScheme: "dark" });

  test("every pane is within reach", async ({ playground, page }) => {
    await playground.startRun(FIBONACCI);
    await page.getByRole("button", { name: "Line", exact: true }).click();
    for (let step = 0; step < 7; step++) await playground.press("Step");
    await playground.choose("Pane", "Stack");
    await slot(page, "n").click();
    await expect(playground.button("Who wrote this last?")).toBeInViewport();
    await expect(nextRow(page)).toBeInViewport();
    await playground.picture("phone-stack");
    await playground.button("Close").click();
    await playground.choose("Pane", "Registers");
    await expect(playground.register("rax")).toBeInViewport();
    await playground.picture("phone-registers");
    await expectAccessible(page);
  });
});
