import { expect, test } from "./fixtures.js";

test("values filter the page, and the address holds the whole view", async ({ app, page, firn }) => {
  await firn.shorten({ code: "a", tags: ["spring"] });
  await firn.shorten({ code: "b" });
  for (const [path, Country] of [
    ["a", "DE"],
    ["a?qr=1", "DE"],
    ["a", "JP"],
    ["b", "DE"],
    ["lost", "DE"],
  ])
    await firn.visit(path, { Country });
  await app.signIn("analytics?range=7d");
  await expect(app.figure("Clicks")).toHaveText("4");
  await expect(app.figure("QR scans")).toHaveText("1");
  await expect(app.panel("Places").getByRole("listitem")).toHaveText(["🇩🇪Germany375%", "🇯🇵Japan125%"]);
  await expect(app.panel("Unknown codes").getByRole("link", { name: "/lost" })).toHaveAttribute(
    "href",
    /new\?code=lost/,
  );

  const chart = page.getByRole("slider", { name: "Clicks over time" });
  await chart.hover();
  await expect(chart.locator(".read-out")).toContainText("0 clicks");
  await chart.press("End");
  await expect(chart).toHaveAttribute("aria-valuemax", "6");

  await page.getByRole("link", { name: "Germany" }).click();
  await expect(app.figure("Clicks")).toHaveText("3");
  await app.box("Tag").selectOption("spring");
  await expect(app.figure("Clicks")).toHaveText("2");
  await page.reload();
  await expect(app.figure("Clicks")).toHaveText("2");
  await app.press("CSV");
  expect((await app.download(() => app.choose("Single clicks"))).trim().split("\n")).toHaveLength(3);
  await app.press("CSV");
  expect(await app.download(() => app.choose("Top links"))).toContain(`${firn.base}/a,https://example.com/,,2\r\n`);

  await app.follow("Remove the filter Country is Germany");
  await expect(app.figure("Clicks")).toHaveText("3");
  await app.box("Range").selectOption("Choose days…");
  await app.box("First day").fill("2025-03-01");
  await app.box("Last day").fill("2025-03-03");
  await app.press("Show");
  await expect(app.figure("Clicks")).toHaveText("0");
  await app.press("CSV");
  expect(await app.download(() => app.choose("Clicks over time"))).toBe(
    "\ufeffday,clicks\r\n2025-03-01,0\r\n2025-03-02,0\r\n2025-03-03,0\r\n",
  );
});

test.describe("where the clocks change", () => {
  test.use({ timezoneId: "Europe/Berlin" });

  test("a range is whole days of the viewer's zone, and is compared with as much of the period before", async ({
    app,
    page,
  }) => {
    await page.clock.setFixedTime("2025-03-31T10:00:00Z");
    const asked = new Set();
    page.on("request", (request) => {
      const { pathname, searchParams } = new URL(request.url());
      if (pathname.endsWith("/stats")) asked.add(["from", "to", "tz"].map((name) => searchParams.get(name)).join(" "));
    });
    await app.signIn("analytics?range=7d");
    await expect(app.figure("Clicks")).toHaveText("0");
    expect([...asked].sort()).toEqual([
      "2025-03-17T23:00:00.000Z 2025-03-24T11:00:00.000Z Europe/Berlin",
      "2025-03-24T23:00:00.000Z 2025-03-31T22:00:00.000Z Europe/Berlin",
    ]);
  });
});

test("a headline figure shows its change against the period before", async ({ app, page, firn }) => {
  await firn.shorten({ code: "a" });
  await firn.visit("a");
  // For a viewer who is 36 hours ahead, that click lies in the day before the last 24 hours.
  await page.clock.setFixedTime(Date.now() + 36 * 3_600_000);
  await app.signIn("analytics?range=24h");
  await expect(page.getByRole("img", { name: "down 100% from 1" })).toHaveCount(2);
  await expect(page.getByText("from 1", { exact: true })).toHaveCount(2);
  await expect(page.getByText(/^Period before: /)).toBeVisible();
});
