import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

const names = ["chromium", "chromium-browser", "google-chrome"];
const onPath = names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
const executablePath = process.env.FIRN_TEST_CHROMIUM ?? onPath.find(existsSync);
if (!executablePath) throw new Error("Chromium is not on PATH: install it, or name it in FIRN_TEST_CHROMIUM");

export default defineConfig({
  testDir: "browser",
  forbidOnly: true,
  workers: 1,
  reporter: "list",
  timeout: 300_000,
  expect: { timeout: 30_000 },
  use: {
    actionTimeout: 30_000,
    locale: "en-GB",
    // Far from UTC, and not by whole hours.
    timezoneId: "Asia/Kolkata",
    // Firn counts a headless browser as a bot.
    userAgent: "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36",
    permissions: ["clipboard-read", "clipboard-write"],
    contextOptions: { reducedMotion: "reduce" },
    launchOptions: {
      executablePath,
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
      ],
    },
  },
});
