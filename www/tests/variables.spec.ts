import { expect } from "@playwright/test";
import { expectAccessible, test } from "./playground";

const LIST = `#include <stdio.h>
#include <stdlib.h>
typedef struct node { int value; struct node *next; } Node;
int made;
static Node *push(Node *list, int value) {
  Node *node = malloc(sizeof *node);
  *node = (Node){value, list};
  made += getchar() > 0;
  return node;
}
int main(void) {
  char title[8] = "squares";
  Node *list = NULL;
  for (int i = 3; i < 99; i++) list = push(list, i * i);
  return puts(title) + list->value;
}`;

for (const level of ["O0", "O2"])
  test(`variables are shown, followed and marked at -${level}`, async ({ playground, page }) => {
    await playground.choose("Language", "C");
    await playground.startRun(LIST);
    await page.locator(".run").getByLabel("Optimization level").selectOption(level);
    await playground.press("Run");
    const pane = playground.region("Variables");
    const row = (name: string) =>
      pane.getByRole("listitem").filter({ has: page.getByTitle(name, { exact: true }) });
    await expect(row("value")).toContainText(/value\s*9\s*int/);
    await expect(pane).toContainText(level === "O2" ? "inlined, line 8" : "line 8");

    await page.getByRole("textbox", { name: "Input" }).press("Enter");
    await expect(row("value").locator("mark")).toHaveText("16");
    await expect(row("made").locator("mark")).toHaveText("1");
    await expect(pane).toContainText("32 bytes in 2 blocks");
    await pane.getByRole("button", { name: "node", exact: true }).click();
    await pane.getByRole("button", { name: "next", exact: true }).click();
    await expect(row("node->next->value")).toContainText("9");
    await expectAccessible(page);
    await playground.picture(`variables-${level}`);

    await page.emulateMedia({ colorScheme: "dark" });
    await page.setViewportSize({ width: 390, height: 844 });
    await playground.choose("View", "Run");
    await playground.choose("Pane", "Data");
    await expect(row("value")).toBeVisible();
    await expectAccessible(page);
    await playground.picture(`variables-${level}-phone`);
  });
