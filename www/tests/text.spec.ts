// The reader's text stays text, in whatever script and encoding it comes.

import { expect } from "@playwright/test";
import { Playground, test } from "./playground";

const MARKUP = "<img src=x onerror=alert(1)><b>bold";

const WORLD = `// বাংলা মন্তব্য 🎉
#include <stdio.h>
int main(void) {
    puts("한국어 👩‍👩‍👧"); int dead = 0;
    if (dead) /* 🎉🎉 */
        puts("বাংলা");
    return /* 한 🎉 */ 4321;
}`;

async function pickFile(playground: Playground, name: string, buffer: Buffer) {
  await playground.button("Drafts").click();
  const chooser = playground.page.waitForEvent("filechooser");
  await playground.button("Open a file…").click();
  await (await chooser).setFiles({ name, mimeType: "text/plain", buffer });
}

test("markup in the source, a file's name and the output shows as text", async ({
  playground,
  page,
}) => {
  const program = `#include <stdio.h>\nint main(void) { puts("${MARKUP}"); }`;
  await pickFile(playground, `${MARKUP}.c`, Buffer.from(program));
  await expect(page.locator(".file-name")).toHaveText(`${MARKUP}.c`);
  await expect(playground.column(1)).toContainText(MARKUP);
  await playground.editor.press("ArrowDown");
  await expect(playground.region("Remarks")).toContainText(MARKUP);
  await playground.button("Drafts").click();
  await expect(page.locator(".draft")).toContainText(`${MARKUP}.c`);
  await playground.picture("markup");
  await page.keyboard.press("Escape");
  await playground.choose("View", "Run");
  await playground.press("Run");
  await expect(playground.region("Console")).toContainText(MARKUP);
  await playground.write(`#error ${MARKUP}`);
  await expect(page.getByRole("list", { name: "Problems" })).toContainText(MARKUP);
  await expect(page.locator("img[src=x]")).toHaveCount(0);
});

test("other scripts leave colours, underlines and links in place", async ({
  newcomer,
  page,
  browser,
}) => {
  await newcomer.write(WORLD);
  await expect(page.locator(".cm-line", { hasText: 'puts("বাংলা")' })).toHaveAttribute(
    "data-note",
    /no code/,
  );
  const row = newcomer.column(1).getByRole("option", { name: /\$4321/ });
  await row.click();
  const line = page.locator(".cm-activeLine");
  await expect(line).toContainText("return /* 한 🎉 */ 4321;");
  await expect(line.locator(".token-number")).toHaveText("4321");
  await expect(line).toHaveCSS(
    "--hue",
    await row.evaluate((it) => getComputedStyle(it).getPropertyValue("--hue")),
  );

  const other = await new Playground(await browser.newPage()).open(await newcomer.share());
  expect(await other.page.locator(".cm-line").allTextContents()).toEqual(WORLD.split("\n"));
  await other.page.close();

  await newcomer.write(WORLD.replace("4321", "missing"));
  await expect(page.locator(".cm-lintRange-error")).toHaveText("missing");
  await newcomer.picture("scripts");
});

for (const encoding of ["utf8", "utf16le"] as const) {
  test(`a file in ${encoding} with a BOM and CRLF opens as a clean one`, async ({
    playground,
    page,
  }) => {
    const text = WORLD.replace("4321", "missing");
    await pickFile(
      playground,
      "WORLD.C",
      Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, encoding),
    );
    await expect(page.locator(".cm-lintRange-error")).toHaveText("missing");
    expect(await page.locator(".cm-line").allTextContents()).toEqual(text.split("\n"));
  });
}

test("a file with Latin-1 in a comment compiles", async ({ playground }) => {
  const text = "/* d\xe9j\xe0 vu \xa9 */\r\nint seen(void) { return 4321; } // na\xefve";
  await pickFile(playground, "old.c", Buffer.from(text, "latin1"));
  await expect(playground.column(2)).toContainText("$4321");
});

test("a dropped file opens beside the draft", async ({ playground, page }) => {
  await playground.write("print(111);");
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    const utf16 = Uint16Array.from("\ufeffint dropped(void)\r\n{ return 1; }", (it) =>
      it.charCodeAt(0),
    );
    transfer.items.add(new File([utf16], "dropped.c"));
    return transfer;
  });
  await playground.editor.dispatchEvent("drop", { dataTransfer });
  await expect(playground.column(1)).toContainText("dropped:");
  await playground.pick("Drafts", "print(111);");
  await expect(playground.editor).toHaveText("print(111);");
});
