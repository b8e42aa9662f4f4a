// The page without its server: from the cache, from one file, and in another site's sandboxed frame.

import { copyFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import { FIBONACCI, Playground, test } from "./playground";

async function useEveryView(playground: Playground) {
  await playground.write(FIBONACCI);
  await expect(playground.column(2)).toContainText("fib:");
  const tabs = playground.page.getByRole("group", { name: "View" }).getByRole("button");
  for (const tab of await tabs.all()) {
    await tab.click();
    await expect(playground.page.locator(".view")).toContainText("fib");
  }
  await playground.choose("View", "Run");
  await playground.press("Run");
  await expect(playground.region("Console")).toContainText("55");
  await playground.button("Help").click();
  await expect(playground.page.getByRole("dialog")).toContainText("The playground");
  await playground.button("Close help").click();
  await expect(playground.page.locator(".masthead img")).not.toHaveJSProperty("naturalWidth", 0);
}

test("after one visit the page reloads with the network off", async ({
  playground,
  page,
  context,
}) => {
  await page.waitForFunction(() => navigator.serviceWorker.controller !== null);
  await context.setOffline(true);
  await page.reload();
  await useEveryView(playground);
  const link = await playground.share();
  await playground.open(link.replace("#", "?embed#"));
  await expect(playground.editor).toContainText("fun fib");
});

test("the one-file build does everything from file://", async ({ browser }) => {
  const file = test.info().outputPath("alone.html");
  copyFileSync("dist/toyc-offline.html", file);
  const page = await browser.newPage({ offline: true });
  const playground = await new Playground(page).open(pathToFileURL(file).href);
  await playground.choose("Language", "Toy");
  await expect(playground.editor).toContainText("fun scale");
  await useEveryView(playground);
  const link = await playground.share();
  await page.reload();
  await expect(playground.editor).toContainText("fun fib");
  await playground.write("print(1);");
  await page.goto(link);
  await expect(playground.editor).toContainText("fun fib");
  await page.close();
});

test("the embed works in a sandboxed frame", async ({ playground, page, context, baseURL }) => {
  await playground.write("print(input() * 111);");
  const code = await playground.share("Embed code");
  expect(code).not.toContain("allow-same-origin");
  const lecture = `${baseURL}lecture.html`;
  await page.route(lecture, (route) =>
    route.fulfill({ contentType: "text/html", body: `<h1>Lecture 3</h1>${code}` }),
  );
  await page.goto(lecture);
  const frame = page.frameLocator("iframe");
  const column = frame.getByRole("region", { name: "Column 1" });
  await expect(column).toContainText("$111");
  expect(await column.evaluate(() => origin)).toBe("null");
  await playground.picture("embed");

  const editor = frame.getByRole("textbox", { name: "Source code" });
  const open = frame.getByRole("link", { name: "Open in the playground" });
  const unedited = (await open.getAttribute("href")) ?? "";
  await editor.fill("print(222);");
  await expect(column).toContainText("$222");
  await expect(open).not.toHaveAttribute("href", unedited);
  const [popup] = await Promise.all([context.waitForEvent("page"), open.click()]);
  await expect(new Playground(popup).editor).toHaveText("print(222);");
  await expect(new Playground(popup).button("Examples")).toBeVisible();
  await popup.close();

  await frame.getByRole("button", { name: "Reset the example" }).click();
  await expect(editor).toHaveText("print(input() * 111);");
  await expect(column).toContainText("$111");
});

test.describe("without a service worker", () => {
  test.use({ serviceWorkers: "block" });

  test("editing needs only the basic module, and the full one may come late", async ({ page }) => {
    await page.context().route("**/toyc_bg-*.wasm", (route) => route.abort());
    const playground = await new Playground(page).open();
    await playground.write("int f(void) { return 4000 + 321; }");
    await expect(playground.column(2)).toContainText("$4321");
    await expect(playground.region("Why")).toContainText("-O2");
    await playground.choose("View", "Report");
    await expect(page.locator(".view")).toContainText("failed");
    await page.context().unrouteAll();
    await playground.button("-O1").click();
    await expect(playground.region("Report")).toContainText("$4321");
  });
});
