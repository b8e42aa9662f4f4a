import { defineConfig } from "@playwright/test";
import tests from "../playwright.config";

export default defineConfig({
  ...tests,
  testDir: ".",
  workers: 1,
  projects: [{}],
  outputDir: "../test-results/bench",
  timeout: 300_000,
  use: { ...tests.use, serviceWorkers: "block" },
});
