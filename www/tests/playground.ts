// The page as the tests see it. Every test also fails on an uncaught error or an outside request.

import { resolve } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";

export const NATIVE = resolve(process.env.CARGO_TARGET_DIR ?? "../target", "debug/toyc");

export const FIBONACCI = `fun fib(n) {
if (n < 2) { return n; }
return fib(n - 1) + fib(n - 2);
}
print(fib(10));`;

export class Playground {
  constructor(readonly page: Page) {}

  async open(url = "./") {
    await this.page.goto(url);
    await expect(this.editor).toBeVisible();
    return this;
  }

  get editor() {
    return this.page.getByRole("textbox", { name: "Source code" });
  }

  get state() {
    return this.page.locator("output.state");
  }

  get executed() {
    return this.page.locator(".executed");
  }

  region(name: string) {
    return this.page.getByRole("region", { name, exact: true });
  }

  button(name: string) {
    return this.page.getByRole("button", { name, exact: true });
  }

  column(number: number) {
    return this.region(`Column ${number}`);
  }

  register(name: string) {
    const header = this.page.getByRole("rowheader", { name, exact: true });
    return this.region("Registers").getByRole("row").filter({ has: header }).getByRole("cell");
  }

  /** Pastes over the source. */
  async write(text: string) {
    await this.editor.click();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.editor.evaluate((editor, pasted) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", pasted);
      editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    }, text);
  }

  choose(
    group: "View" | "Language" | "Run controls" | "Step by" | "Pane" | "Show as",
    name: string,
  ) {
    const buttons = this.page.getByRole("group", { name: group, exact: true });
    return buttons.getByRole("button", { name, exact: true }).click();
  }

  press(name: "Run" | "Stop" | "Step" | "Back" | "Over" | "Out" | "Run back" | "Reset") {
    return this.choose("Run controls", name);
  }

  async pick(menu: "Examples" | "Drafts", item: string) {
    await this.button(menu).click();
    await this.page.locator(":popover-open button:not(.icon)", { hasText: item }).click();
  }

  /** The address in the Share menu. */
  async share(field: "Link" | "Embed code" = "Link") {
    await this.button("Share").click();
    const text = await this.page.getByRole("textbox", { name: field, exact: true }).inputValue();
    await this.page.keyboard.press("Escape");
    return text;
  }

  /** Keeps a picture in test-results/, for a person to look at. */
  picture(name: string) {
    return this.page.screenshot({ path: `test-results/pictures/${name}.png` });
  }

  async startRun(text: string) {
    await this.write(text);
    await this.choose("View", "Run");
    await expect(this.state).toHaveText("At the start");
  }
}

export async function expectAccessible(page: Page) {
  const { violations } = await new AxeBuilder({ page }).analyze();
  const found = violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.target} ${node.failureSummary}`),
  );
  expect(found).toEqual([]);
}

/** `newcomer` is the page on a first visit. `playground` has gone on to the first Toy example. */
export const test = base.extend<{ newcomer: Playground; playground: Playground }>({
  playground: async ({ newcomer }, use) => {
    await newcomer.choose("Language", "Toy");
    await expect(newcomer.editor).toContainText("fun scale");
    await use(newcomer);
  },
  newcomer: async ({ page, context, baseURL }, use) => {
    const surprises: string[] = [];
    page.on("pageerror", (error) => surprises.push(error.message));
    context.on("request", (request) => {
      const url = request.url();
      if (url.startsWith("http") && !url.startsWith(baseURL ?? "")) surprises.push(url);
    });
    await use(await new Playground(page).open());
    expect(surprises).toEqual([]);
  },
});
