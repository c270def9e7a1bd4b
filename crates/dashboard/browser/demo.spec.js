import { expect, test } from "./fixtures.js";

const PAGES = [
  "",
  "new",
  "edit?code=app-download",
  "edit?code=launch",
  "history?code=docs",
  "?view=clicks",
  "sheet",
  "replace",
  "analytics",
  "analytics?code=pricing&country=DE",
  "import",
  "domains",
  "tags",
  "keys",
  "blocked",
  "nowhere",
];

test.use({ command: "demo" });

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 360],
]) {
  test(`every page of the demo is labelled, accessible and fits ${width} pixels in ${colorScheme}`, async ({
    app,
    page,
    firn,
  }) => {
    const long = "w".repeat(100);
    await firn.shorten({
      code: long,
      title: long.repeat(10),
      tags: [long],
      url: `https://example.com/${long.repeat(20)}`,
    });
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    await page.goto(`${firn.base}/app/#key=${firn.key}`);
    await expect(page).toHaveURL(`${firn.base}/app/`);
    await expect(app.rows.first()).toBeVisible();
    for (const path of [...PAGES, `analytics?code=${long}&utm_source=${long}`]) {
      await page.goto(`${firn.base}/app/${path}`);
      await expect(page.getByRole("heading", { level: 1 })).toBeAttached();
      await expect(page.locator(".skeleton, [aria-busy]")).toHaveCount(0);
      await expect(page.getByRole("alert")).toHaveCount(0);
      await expect(page.getByText("Demo · made-up data")).toBeVisible();
      const overflowing = (boxes) =>
        boxes.filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.className || box.tagName);
      expect(await page.locator("body, .card, main li").evaluateAll(overflowing), path).toEqual([]);
      await app.expectAccessible();
    }
  });
}
