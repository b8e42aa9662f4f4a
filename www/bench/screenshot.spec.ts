// The README's picture, for `make screenshot`.

import { expect } from "@playwright/test";
import { test } from "../tests/playground";

test("screenshot", async ({ newcomer, page }) => {
  await page.setViewportSize({ width: 1280, height: 660 });
  await expect(newcomer.region("Why")).toContainText("never runs");
  await page.evaluate(() => document.fonts.ready);
  await page.screenshot({ path: "../docs/playground.png" });
});
