// From a line that vanished to the rewrites that removed it: by mouse, by keyboard, on a phone.

import { expect, type Locator } from "@playwright/test";
import { expectAccessible, type Playground, test } from "./playground";

const FUNCTION = `int area(int width, int height) {
    int border = 0;
    int total = width * height;
    if (border > 0)
        total += height * 4321;
    return total / 8;
}`;

async function expectReasons(playground: Playground) {
  const why = playground.region("Why");
  await expect(playground.region("Remarks")).toContainText("Line 5");
  await expect(why).toContainText(/-O0 \d+ instructions/);
  for (const level of ["-O2", "-O3"]) {
    const report = why.locator(".line-report", { hasText: `${level} no code` });
    await expect(report).toContainText("this never runs");
    await expect(report.getByRole("deletion").first()).toContainText("4321");
  }
  await expect(playground.column(1)).toContainText("4321");
  await expect(playground.column(3)).not.toContainText("4321");
}

test("a vanished line leads to its rewrites", async ({ newcomer, page }) => {
  await newcomer.write(FUNCTION);
  await newcomer.button("Column").click();
  const vanished = page.locator(".cm-line", { hasText: "4321" });
  await expect(vanished).toHaveAttribute("data-note", "no code at -O2");
  await vanished.click();
  await expectReasons(newcomer);
  await newcomer.picture("why-line");
  await newcomer.button("line 4").first().click();
  await expect(newcomer.region("Why")).toContainText("branch is never taken");
  await newcomer.button("constant propagation").first().click();
  await expect(newcomer.button("Passes")).toHaveAttribute("aria-pressed", "true");
  await expect(page.locator(".view")).toContainText("branch is never taken");
});

test("a long trail is picked from by pass", async ({ newcomer }) => {
  await newcomer.pick("Examples", "Summing with vectors");
  const report = newcomer.region("Why").locator(".line-report").last();
  await expect(report).toContainText("-mavx2");
  await expect(report.getByRole("listitem")).toHaveCount(0);
  await report.getByRole("button", { name: "loop vectorization" }).click();
  await expect(report.getByRole("listitem").first()).toContainText("vectorized");
  await newcomer.picture("why-long");
});

test("an instruction leads to the rewrites that made it", async ({ newcomer }) => {
  await newcomer.write(FUNCTION);
  await newcomer.column(2).getByRole("option", { name: /sarl/ }).last().click();
  await newcomer.picture("meaning");
  await newcomer.button("Why").click();
  const why = newcomer.region("Why");
  await expect(why).toContainText("-O2 from total / 8");
  await expect(why).toContainText("strength reduction");
  await newcomer.column(2).getByRole("button", { name: "Directives" }).click();
  await expect(newcomer.column(2)).toContainText(".cfi_startproc");
  await expect(newcomer.column(2).locator(".is-picked")).toContainText("sarl");
  await newcomer.picture("why-instruction");
});

test("the same goes by keyboard alone", async ({ newcomer, page }) => {
  async function tabTo(target: Locator, key: "Tab" | "Shift+Tab" = "Tab") {
    for (let presses = 0; presses < 60; presses++) {
      if (await target.evaluate((element) => element === document.activeElement)) return;
      await page.keyboard.press("Escape");
      await page.keyboard.press(key);
    }
    await expect(target).toBeFocused();
  }
  await tabTo(newcomer.editor);
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(FUNCTION);
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("ArrowUp");
  await tabTo(newcomer.button("Column"));
  await page.keyboard.press("Enter");
  await expectReasons(newcomer);
  await tabTo(newcomer.button("line 4").first());
  await page.keyboard.press("Enter");
  await expect(newcomer.region("Why")).toContainText("branch is never taken");
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true });

  for (const colorScheme of ["light", "dark"] as const) {
    test(`the same goes in the ${colorScheme} theme`, async ({ newcomer, page }) => {
      await page.emulateMedia({ colorScheme });
      await newcomer.picture(`phone-first-${colorScheme}`);
      await newcomer.write(FUNCTION);
      await page.locator(".cm-line", { hasText: "4321" }).tap();
      await expectAccessible(page);
      await newcomer.choose("View", "Compare");
      await newcomer.button("Column").tap();
      await expectReasons(newcomer);
      await newcomer.picture(`phone-why-${colorScheme}`);
      await expectAccessible(page);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
    });
  }
});
