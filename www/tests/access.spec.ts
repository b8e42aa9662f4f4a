import { expect } from "@playwright/test";
import { expectAccessible, test } from "./playground";

for (const colorScheme of ["light", "dark"] as const) {
  test(`axe finds nothing in the ${colorScheme} theme`, async ({ playground, page }) => {
    test.slow();
    await page.emulateMedia({ colorScheme });
    await expect(playground.region("Remarks")).toContainText("never runs");
    await expectAccessible(page);
    for (const menu of ["Examples", "Drafts", "Share", "Settings", "Flags", "Functions"]) {
      await playground.button(menu).first().click();
      await expect(page.locator(":popover-open :is(button, input)").nth(1)).toBeVisible();
      await playground.picture(`menu-${menu}-${colorScheme}`);
      await expectAccessible(page);
      await page.keyboard.press("Escape");
    }
    await playground.pick("Examples", "Input, and a fault");
    await playground.press("Run");
    await expect(playground.state).toContainText("Waiting");
    await expectAccessible(page);
    await playground.button("Help").click();
    await expect(page.getByRole("dialog")).toContainText("The playground");
    await playground.picture(`help-${colorScheme}`);
    await playground.button("Toy reference").click();
    await expect(page.getByRole("dialog")).toContainText("The Toy language");
    await expectAccessible(page);
  });
}

test("a listing is read by keyboard", async ({ playground, page }) => {
  await page.getByRole("listbox", { name: "Code at -O0" }).focus();
  await page.keyboard.press("Home");
  await page.keyboard.press("ArrowDown");
  await expect(playground.region("Remarks")).toContainText("Line 1pushq %rbp");
  await page.keyboard.press("Escape");
  await expect(playground.region("Remarks")).toContainText("Line 1fun scale(x)");
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true });

  test("the panes are tabs", async ({ playground, page }) => {
    await playground.write("print(input() + 4242);");
    await playground.choose("View", "Compare");
    await expect(playground.editor).toBeHidden();
    await expect(playground.column(1)).toContainText("4242");
    await expectAccessible(page);
    await playground.choose("View", "Run");
    await playground.choose("Pane", "Stack");
    await expect(playground.region("Stack")).toContainText("return address");
    await playground.press("Run");
    await page.getByRole("textbox", { name: "Input" }).fill("1");
    await playground.button("Send").click();
    await playground.choose("Pane", "Console");
    await expect(playground.region("Console")).toHaveText("1 4243");
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  });
});
