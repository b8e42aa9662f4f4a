import { expect } from "@playwright/test";
import { FIBONACCI, Playground, test } from "./playground";

async function linkTo(playground: Playground, text: string) {
  await playground.write(text);
  return playground.share();
}

test("a link opens in a clean profile with its source, options and line", async ({
  playground,
  browser,
}) => {
  await playground.column(2).getByLabel("Target").selectOption("llvm");
  const link = await linkTo(playground, FIBONACCI);
  const other = await new Playground(await browser.newPage()).open(link);
  await expect(other.column(2)).toContainText("define");
  await expect(other.region("Remarks")).toContainText("Line 5print(fib(10));");
  await other.page.close();
});

for (const storage of ["works", "is refused"]) {
  test(`a link over a draft gives it back, where storage ${storage}`, async ({
    playground,
    page,
  }) => {
    const link = await linkTo(playground, "print(111);");
    if (storage === "is refused") {
      await page.evaluate(() => {
        IDBObjectStore.prototype.put = () => {
          throw new DOMException("full", "QuotaExceededError");
        };
      });
    }
    await playground.pick("Drafts", "New program");
    await playground.write("print(222);");
    await expect(playground.region("Source")).toContainText(
      storage === "works" ? "Draft saved" : "Not saved",
    );
    await page.goto(link);
    await expect(playground.editor).toHaveText("print(111);");
    await expect(playground.column(1)).toContainText("$111");
    await playground.picture("link-over-draft");
    await playground.button("Back to my draft").click();
    await expect(playground.editor).toHaveText("print(222);");
    await page.goto(link);
    await expect(playground.editor).toHaveText("print(111);");
    await playground.write("print(333);");
    await playground.pick("Drafts", "print(222);");
    await expect(playground.editor).toHaveText("print(222);");
  });
}

test("edits to a link's program survive a reload", async ({ playground, page, context }) => {
  const link = await linkTo(playground, "print(111);");
  await page.close();
  const other = await new Playground(await context.newPage()).open(link);
  await expect(other.button("Back to my draft")).toBeVisible();
  await other.write("print(222);");
  await expect(other.column(1)).toContainText("$222");
  await other.page.reload();
  await expect(other.editor).toHaveText("print(222);");
});

test("a damaged link gives a message and loses nothing", async ({ playground, page }) => {
  const link = await linkTo(playground, "print(111);");
  await playground.write("print(222);");
  await page.goto(link.slice(0, -9));
  await expect(page.getByRole("alert")).toContainText("the link is damaged");
  await expect(playground.column(1)).toContainText("$222");
  await playground.picture("damaged-link");
  await page.reload();
  await expect(page.getByRole("alert")).toContainText("the link is damaged");
  await expect(playground.editor).toHaveText("print(222);");
});
