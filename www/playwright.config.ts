import { execFileSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const port = Number(process.env.TEST_PORT ?? 4174);
const chromium = execFileSync("which", [process.env.CHROMIUM ?? "chromium"], { encoding: "utf8" });

/** The site must work from any folder of a host, so the tests serve it from one. */
const folder = "/course/toyc/";

export default defineConfig({
  testDir: "tests",
  forbidOnly: true,
  workers: 2,
  // A test of how soon the page answers has the machine to itself.
  projects: [
    { name: "alone", grep: /@alone/ },
    { name: "page", grepInvert: /@alone/, dependencies: ["alone"] },
  ],
  timeout: 180_000,
  expect: { timeout: 30_000 },
  reporter: "list",
  use: {
    baseURL: `http://localhost:${port}${folder}`,
    viewport: { width: 1280, height: 720 },
    launchOptions: { executablePath: chromium.trim() },
  },
  webServer: {
    command: `vite preview --port ${port} --strictPort --base ${folder}`,
    port,
    cwd: import.meta.dirname,
  },
});
