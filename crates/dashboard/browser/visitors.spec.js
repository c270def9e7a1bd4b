// The pages that a visitor of a guarded link meets.

import { expect, test } from "./fixtures.js";

test.use({ userAgent: "SomeCrawler/1.0" });

test("a person who is taken for a bot opens a one-time link, even with two taps", async ({ app, page, firn }) => {
  for (const password of [null, "sesame"]) {
    const { code } = await firn.shorten({ url: `${firn.base}/robots.txt`, max_clicks: 1, password });
    await page.goto(`${firn.base}/${code}`);
    if (password) await page.getByLabel("Password").fill(password);
    // The first tap reaches the server, and its answer comes too late.
    let first;
    await page.route(
      `**/${code}`,
      async (route) => {
        first = await route.fetch({ maxRedirects: 0 });
      },
      { times: 1 },
    );
    const { x, y } = await page.getByRole("button").boundingBox();
    await page.mouse.click(x + 10, y + 10);
    await expect.poll(() => first?.status()).toBe(303);
    await page.mouse.click(x + 10, y + 10);
    await expect(page).toHaveURL(`${firn.base}/robots.txt`);
    await expect.poll(async () => (await firn.api("GET", `stats?code=${code}`)).clicks).toBe(1);
  }
  await app.signIn();
  await expect(app.rows).toHaveText([/Limit reached.*1 click$/, /Limit reached.*1 click$/]);
});
