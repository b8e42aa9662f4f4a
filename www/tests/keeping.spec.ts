// Nothing is lost: not to a reload, an example, another tab or a crash.

import { expect } from "@playwright/test";
import { Playground, test } from "./playground";

async function writeDraft(playground: Playground, text: string) {
  await playground.write(text);
  await expect(async () => {
    await playground.page.keyboard.press("Escape");
    await playground.button("Drafts").click();
    await expect(playground.page.locator(".draft", { hasText: text })).toBeVisible({
      timeout: 1000,
    });
  }).toPass();
  await playground.page.keyboard.press("Escape");
}

test("a draft survives a reload and an example", async ({ playground, page }) => {
  await writeDraft(playground, "print(111);");
  await page.reload();
  await expect(playground.editor).toHaveText("print(111);");
  await writeDraft(playground, "print(112);");
  await playground.pick("Examples", "Variables in registers");
  await writeDraft(playground, "print(222);");
  await playground.pick("Drafts", "print(112);");
  await expect(playground.editor).toHaveText("print(112);");
  await expect(page.locator(".draft")).toHaveCount(2);
});

test("a second tab does not overwrite a draft", async ({ playground, context }) => {
  await writeDraft(playground, "print(111);");
  const second = await new Playground(await context.newPage()).open();
  await expect(second.editor).toHaveText("print(111);");
  await writeDraft(second, "print(222);");
  await playground.page.reload();
  await expect(playground.editor).toHaveText("print(111);");
  await playground.pick("Drafts", "print(222);");
  await expect(playground.editor).toHaveText("print(222);");
});

test("a worker that dies is replaced, and the source stays", async ({ playground, page }) => {
  await playground.write("print(111);");
  await expect(playground.column(1)).toContainText("$111");
  const [doomed] = page.workers();
  await doomed?.evaluate(() => {
    TextDecoder.prototype.decode = () => {
      throw new Error("a crash");
    };
  });
  await playground.editor.pressSequentially("print(222);");
  await expect(playground.column(1)).toContainText("$222");
  await expect(playground.editor).toHaveText("print(111);print(222);");
  await expect.poll(() => page.workers()).not.toContain(doomed);
});

test("a draft keeps its columns", async ({ playground }) => {
  await writeDraft(playground, "print(111);");
  await playground.column(2).getByLabel("Optimization level").selectOption("Os");
  await playground.pick("Examples", "Hello, C");
  await playground.pick("Drafts", "print(111);");
  await expect(playground.column(2).getByLabel("Optimization level")).toHaveValue("Os");
});
