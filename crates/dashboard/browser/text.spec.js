import { csv, expect, test } from "./fixtures.js";

const MARKUP = '<img src=x onerror="alert(1)"><b>bold</b>';

test("markup from users and visitors stays text, in pages and in spreadsheets", async ({ app, page, firn }) => {
  const rules = [{ name: MARKUP, url: "https://example.com/ruled" }];
  await firn.shorten({ code: "x", tags: [MARKUP], rules });
  await firn.api("PATCH", "links/x", { title: MARKUP });
  const utm = new URLSearchParams({ utm_source: MARKUP, utm_medium: "=1+1", utm_campaign: "constructor" });
  await firn.visit(`x?${utm}`, { Referer: `https://news.example.com/${MARKUP}` });
  await firn.visit("x", { Referer: MARKUP });
  await firn.visit(encodeURIComponent("<b>lost"));
  async function expectText(within, times) {
    await expect(within.getByText(MARKUP, { exact: true })).toHaveCount(times);
    await expect(page.locator("main img, main b")).toHaveCount(0);
  }

  await app.signIn();
  await expectText(app.rows, 2);
  await app.follow("Analytics");
  await expect(app.figure("Clicks")).toHaveText("2");
  await expect(app.panel("Sources")).toContainText("news.example.com");
  await expect(app.panel("Unknown codes")).toContainText("<b>lost");
  await expectText(app.panel("Top links"), 1);
  await app.press("Rules");
  await expectText(app.panel("Routes"), 1);
  await app.press("Campaign");
  await expect(app.panel("Sources").getByText("constructor", { exact: true })).toBeVisible();
  await app.press("CSV");
  expect(await app.download(() => app.choose("Breakdowns"))).toContain("utm_medium,'=1+1,1\r\n");
  await app.press("Source");
  await app.panel("Sources").getByText(MARKUP).click();
  await expect(app.figure("Clicks")).toHaveText("1");
  await expectText(page.locator(".filters"), 1);

  await page.goto(`${firn.base}/app/history?code=x`);
  await expectText(page.locator("main"), 3);
  await app.follow("Import");
  await page.getByLabel("Drop a file here").setInputFiles(csv(`url\nhttps://example.com/\n${MARKUP}\n`, MARKUP));
  await expect(app.panel("Report")).toContainText("1 row will be left out");
  await expectText(page.locator(".chosen-file"), 1);
});

test("the page's policy refuses markup made from text, and inline styles", async ({ app, page }) => {
  app.provokes("TrustedHTML", "Content Security Policy");
  await app.signIn();
  await expect(
    page.evaluate((markup) => document.body.insertAdjacentHTML("beforeend", markup), MARKUP),
  ).rejects.toThrow("TrustedHTML");
  await page.evaluate(() => document.body.setAttribute("style", "display: none"));
  await expect(page.locator("body")).toBeVisible();
});
