// A selected row says what it does, and what each of its bytes means.

import { expect } from "@playwright/test";
import { expectAccessible, type Playground, test } from "./playground";

const PROGRAM = `int puts(const char *);
int pick(int *values, long index, int total) {
    puts("picking");
    return total - values[index + 2];
}`;

async function select(playground: Playground, name: RegExp) {
  await playground.column(2).getByRole("option", { name }).first().click();
  return playground.region("Explanation");
}

test("an instruction explains itself, in either syntax", async ({ newcomer, page }) => {
  await newcomer.write(PROGRAM);
  const explanation = await select(newcomer, /subl.*8\(/);
  const summary = explanation.locator(".summary");
  await expect(summary).toHaveText(/^Subtract\. Subtracts 8\(%r\w+,%r\w+,4\) from %e\w+/);
  const operands = explanation.getByRole("table", { name: "Operands" }).getByRole("rowheader");
  await expect(operands).toHaveText([/^8\(/, /^%e/]);
  const encoding = explanation.getByRole("table", { name: "Encoding" });
  await expect(encoding.getByRole("row", { name: /Opcode/ })).toContainText("2b");
  await expect(encoding.getByRole("row", { name: /ModRM/ })).toContainText("a SIB byte follows");
  await expect(encoding.getByRole("row", { name: /scale/ })).toContainText("scale 10 × 4");
  await expect(encoding.getByRole("row", { name: /Displacement/ })).toContainText("08");
  await newcomer.picture("instruction");
  await expectAccessible(page);

  await newcomer.column(2).getByRole("button", { name: "Intel" }).click();
  await expect(summary).toHaveText(/^Subtract\. Sets e\w+ .*minus dword ptr \[r\w+\+r\w+\*4\+8\]/);
  await expect(operands).toHaveText([/^e/, /^dword ptr/]);
  await page.emulateMedia({ colorScheme: "dark" });
  await newcomer.picture("instruction-intel");
  await expectAccessible(page);
});

test("so do a relocation and a directive", async ({ newcomer }) => {
  await newcomer.write(PROGRAM);
  await expect(await select(newcomer, /puts@PLT/)).toContainText("R_X86_64_PLT32 puts-4");
  await newcomer.picture("instruction-call");
  await newcomer.column(2).getByRole("button", { name: "Directives" }).click();
  await expect(await select(newcomer, /\.globl/)).toContainText("Exports pick");
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true });

  test("the explanation fits", async ({ newcomer, page }) => {
    await newcomer.write(PROGRAM);
    await newcomer.choose("View", "Compare");
    const explanation = await select(newcomer, /subl.*8\(/);
    await expect(explanation).toContainText("SIB");
    await newcomer.picture("instruction-phone");
    expect(await explanation.evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
    await expectAccessible(page);
  });
});
