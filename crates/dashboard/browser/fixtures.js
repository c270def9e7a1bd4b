// Every test has a server of its own, and fails on a console error or a request to another host.

import { readFile } from "node:fs/promises";
import AxeBuilder from "@axe-core/playwright";
import { test as base, expect } from "@playwright/test";
import { startFirn } from "./server.js";

export { expect };

export const test = base.extend({
  command: ["serve", { option: true }],

  /** An identity provider: its `flags` for Firn, its `origin`, and a way to `register` Firn's address. */
  provider: [null, { option: true }],

  firn: async ({ command, provider }, use) => {
    const firn = await startFirn(command, provider?.flags);
    provider?.register(firn.base);
    await use(firn);
    await firn.stop();
  },

  app: async ({ page, context, firn, provider }, use) => {
    const [complaints, expected] = [[], []];
    context.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
    context.on("weberror", (thrown) => complaints.push(thrown.error().stack));
    context.on("request", (request) => {
      if (![firn.base, provider?.origin].includes(new URL(request.url()).origin))
        complaints.push(`a request to ${request.url()}`);
    });
    await context.route(
      (url) => url.hostname !== "127.0.0.1",
      (route) => route.abort(),
    );

    await use({
      async signIn(path = "", key = firn.key) {
        await page.goto(`${firn.base}/app/${path}`);
        await page.getByLabel("API key").fill(key);
        await page.keyboard.press("Enter");
        await expect(page.getByRole("navigation", { name: "Main" })).toBeVisible();
      },
      /** Chromium logs each refused request as an error, so a test says which it provokes. */
      provokes: (...words) => expected.push(...words),
      press: (name, within = page) => within.getByRole("button", { name, exact: true }).click(),
      follow: (name, within = page) => within.getByRole("link", { name, exact: true }).click(),
      choose: (name) => page.getByRole("menuitem", { name }).click(),
      box: (name, within = page) => within.getByLabel(name, { exact: true }),
      dialog: page.getByRole("dialog"),
      rows: page.getByRole("list", { name: "Links" }).getByRole("listitem"),
      panel: (name) => page.getByRole("region", { name }),
      figure: (name) =>
        page
          .locator(".figures > div")
          .filter({ has: page.getByText(name, { exact: true }) })
          .locator("strong"),
      async download(start) {
        const [download] = await Promise.all([page.waitForEvent("download"), start()]);
        return readFile(await download.path(), "utf8");
      },
      async expectAccessible() {
        const { violations } = await new AxeBuilder({ page }).options({ preload: false }).setLegacyMode().analyze();
        expect(
          violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
          page.url(),
        ).toEqual([]);
      },
    });

    expect(complaints.filter((text) => !expected.some((words) => text.includes(words)))).toEqual([]);
  },
});

export const csv = (text, name = "links.csv") => ({ name, mimeType: "text/csv", buffer: Buffer.from(text) });
