import { expect } from "@playwright/test";
import { FIBONACCI, test } from "./playground";

test("Fibonacci is typed, compared, stepped both ways and run", async ({ playground, page }) => {
  await playground.editor.click();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.type(FIBONACCI);
  await playground.column(2).getByLabel("Optimization level").selectOption("O1");
  await expect(page.getByRole("listbox", { name: "Code at -O0" })).toContainText(
    /48 89 e5\s*movq %rsp, %rbp/,
  );
  await expect(page.getByRole("listbox", { name: "Code at -O1" })).toContainText(
    /e8( \w\w){4}\s*call fib/,
  );

  await playground.choose("View", "Run");
  await expect(playground.state).toHaveText("At the start");
  const next = page.locator(".row[aria-current]");
  const stack = playground.region("Stack");
  await expect(next).toContainText("pushq %rbp");
  const start = await playground.register("rsp").innerText();
  await playground.press("Step");
  await expect(next).toContainText("movq %rsp, %rbp");
  await expect(playground.register("rsp").locator("mark")).toBeVisible();
  await expect(stack).toContainText("saved rbp");
  await playground.press("Back");
  await expect(next).toContainText("pushq %rbp");
  await expect(playground.register("rsp")).toHaveText(start, { useInnerText: true });
  await expect(stack).not.toContainText("saved rbp");

  for (let step = 0; step < 10; step++) await page.keyboard.press("F8");
  await expect(playground.executed).toHaveText("10 instructions run");
  await expect(
    stack.getByRole("table", { name: "fib" }).getByRole("row", { name: / n .*10/ }),
  ).toBeVisible();

  await playground.press("Run");
  await expect(playground.region("Console")).toHaveText("55");
  await expect(playground.state).toHaveText("Exited with status 0");
  await playground.press("Reset");
  await expect(playground.region("Console")).toHaveText("");
});

test("a read waits for the user, and for the end of input", async ({ playground, page }) => {
  await playground.choose("Language", "C");
  await playground.startRun(`#include <stdio.h>
    int main(void) {
      int number, total = 0;
      while (printf("? "), scanf("%d", &number) == 1) total += number;
      printf("sum %d", total);
      return 3;
    }`);
  await playground.press("Run");
  await expect(playground.state).toHaveText("Waiting for input on line 4");
  const input = page.getByRole("textbox", { name: "Input" });
  await expect(input).toBeFocused();
  await page.keyboard.type("40\n");
  await expect(playground.region("Console")).toHaveText("? 40 ?");
  await page.keyboard.type("2\n");
  await expect(playground.region("Console")).toHaveText("? 40 ? 2 ?");
  await playground.button("End of input").click();
  await expect(playground.region("Console")).toHaveText("? 40 ? 2 ? (end of input) sum 42");
  await expect(playground.state).toHaveText("Exited with status 3");
});

test("an endless loop that prints stops at once, and its output is bounded @alone", async ({
  playground,
  page,
}) => {
  await playground.startRun("i = 0; while (true) { print(i); i = i + 1; }");
  await playground.press("Run");
  await expect(playground.region("Console")).toContainText("bytes are not kept");
  // The best of a few tries, since other work on the machine can only make one slower.
  const delays = [];
  while (delays.length < 8 && Math.min(...delays) >= 100) {
    if (delays.length > 0) await playground.press("Run");
    await expect(playground.state).toHaveText("Running…");
    delays.push(await playground.button("Stop").evaluate(timeToStop));
  }
  expect(Math.min(...delays)).toBeLessThan(100);
  expect((await playground.region("Console").innerText()).length).toBeLessThan(33_000);

  const count = async () => Number((await playground.executed.innerText()).replace(/\D/g, ""));
  const before = await count();
  await page.keyboard.press("F8");
  await expect.poll(count).toBe(before + 1);
});

/** Presses Stop, and waits until the page shows the moment at which the run has stopped. */
function timeToStop(button: HTMLElement) {
  return new Promise<number>((resolve) => {
    const start = performance.now();
    const observer = new MutationObserver(() => {
      if (button.textContent?.includes("Run")) resolve(performance.now() - start);
    });
    observer.observe(button, { subtree: true, childList: true, characterData: true });
    button.click();
  });
}

test("a fault names its line, and can be stepped back from", async ({ playground, page }) => {
  await playground.startRun("print(7);\nzero = 0;\nprint(1 / zero);");
  await playground.press("Run");
  await expect(playground.state).toHaveText("Fault on line 3: division by zero. Exit status 136");
  await expect(playground.region("Console")).toHaveText("7");
  await expect(page.locator(".cm-line.is-next")).toHaveText("print(1 / zero);");
  await playground.press("Back");
  await expect(playground.state).toHaveText("Paused on line 3");
});

test("markup in source, output and messages stays text", async ({ playground, page }) => {
  const markup = "<img src=x class=injected>";
  await playground.choose("Language", "C");
  await playground.write(
    `#include <stdio.h>\n#warning ${markup}\nint main(void) { puts("${markup}"); }`,
  );
  await expect(page.getByRole("list", { name: "Problems" })).toContainText(markup);
  await expect(playground.column(1)).toContainText(markup);
  await expect(playground.region("Remarks")).toContainText(markup);
  await expect(page.locator(".injected")).toHaveCount(0);
  await playground.choose("View", "Run");
  await playground.press("Run");
  await expect(playground.region("Console")).toHaveText(markup);
  await expect(page.locator(".injected")).toHaveCount(0);
});
