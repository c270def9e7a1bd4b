// The analytics page shows the view that its address asks for, or says why not.

import { expect, test } from "./fixtures.js";

const isReport = (url) => url.pathname.endsWith("/api/v1/stats");

test("an address that cannot be shown gets a message, and any other gains its zone", async ({ app, page, firn }) => {
  await app.signIn("analytics?range=14d");
  await expect(app.box("Range")).toHaveValue("14d");
  await expect(page).toHaveURL(/range=14d&tz=Asia/);
  for (const [query, words] of [
    ["from=2026-02-31&to=2026-03-05", "no such day"],
    ["from=2026-03-05&to=2026-03-01", "before the first"],
    ["country=DE&country=FR", "several values"],
    ["range=fortnight", "not known"],
    ["tz=Mars/Olympus", "time zone"],
  ]) {
    await page.goto(`${firn.base}/app/analytics?${query}`);
    await expect(page.getByRole("alert")).toContainText(words);
  }
});

test("days are exact in the address's zone, even where one begins at one o'clock", async ({ app, page }) => {
  const asked = page.waitForRequest((request) => isReport(new URL(request.url())));
  await app.signIn("analytics?from=2026-09-01&to=2026-09-06&tz=America/Santiago");
  const { searchParams } = new URL((await asked).url());
  expect([searchParams.get("from"), searchParams.get("to")]).toEqual([
    "2026-09-01T04:00:00.000Z",
    "2026-09-07T03:00:00.000Z",
  ]);
});

test("weeks are compared with as many days, and a part of one is marked", async ({ app, page }) => {
  // One click a day, so that each point must equal its number of days.
  await page.route(isReport, async (route) => {
    const stats = await (await route.fetch()).json();
    if (stats.interval === "day")
      Object.assign(stats, { clicks: 30, series: stats.series.map((day) => ({ ...day, clicks: 1 })) });
    await route.fulfill({ json: stats });
  });
  await app.signIn("analytics?from=2025-03-01&to=2025-03-30&interval=week");
  const chart = page.getByRole("slider", { name: "Clicks over time" });
  await chart.press("Home");
  await expect(chart).toHaveAttribute("aria-valuetext", "2 days from 1 Mar: 0 clicks, and 2 in the period before");
  await chart.press("End");
  await expect(chart).toHaveAttribute("aria-valuetext", "Week of 24 Mar: 0 clicks, and 7 in the period before");
  await expect(page.getByText("Dotted: part of a week")).toBeVisible();
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("while a view loads, a second filter and a file go by the new view, and a hang is named", async ({
  app,
  page,
  firn,
}) => {
  await firn.shorten({ code: "a" });
  for (const Country of ["DE", "JP"]) await firn.visit("a", { Country });
  await app.signIn("analytics");
  await expect(app.figure("Clicks")).toHaveText("2");
  await page.route(isReport, () => {});
  await page.getByRole("link", { name: "Germany" }).click();
  await page.getByRole("link", { name: "Phone" }).click();
  await expect(page).toHaveURL(/country=DE&device=mobile/);
  await app.press("CSV");
  expect(await app.download(() => app.choose("Single clicks"))).toMatch(/^\ufeffat,.*\r\n[^\n]*,DE,[^\n]*\n$/);
  await expect(page.getByText("Waiting for the server…")).toBeVisible();
});

test("long lists can be followed to their end, a deleted link opens, and a cut file is announced", async ({
  app,
  page,
  firn,
}) => {
  await firn.shorten({ code: "gone" });
  await firn.visit("gone");
  for (let n = 0; n < 110; n++) await firn.visit(`lost${n}`);
  await firn.api("DELETE", "links/gone");
  await firn.shorten({ code: "lost7" });
  await app.signIn("analytics?range=12m");
  await expect(app.panel("Unknown codes")).toContainText("110 requests in all");
  await app.press("Show more", app.panel("Unknown codes"));
  await app.press("Show more", app.dialog);
  await expect(app.dialog.getByRole("listitem")).toHaveCount(110);
  await expect(app.dialog.getByRole("link", { name: "Exists now" })).toContainText("/lost7");
  await page.keyboard.press("Escape");

  await app.panel("Top links").getByRole("link", { name: "Deleted" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toContainText("/gone");
  await expect(app.figure("Clicks")).toHaveText("1");
  await app.press("CSV");
  await app.download(() => app.choose("Single clicks"));
  await expect(app.dialog).toContainText("It begins on");
  await page.keyboard.press("Escape");
  await app.follow("History");
  await expect(page.getByRole("listitem").first()).toContainText("Deleted by admin");
});
