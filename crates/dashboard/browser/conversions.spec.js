import { expect, test } from "./fixtures.js";

test("the site's script keeps the token, and a sale shows in the report", async ({ app, page, context, firn }) => {
  await app.signIn("conversions");
  const script = await page.getByText(/^<script/).textContent();
  await app.press("Enter its secret");
  await app.box("Signing secret").fill("whsec_0123456789abcdef");
  await app.press("Connect");
  await expect(page.getByText("Connected", { exact: true })).toBeVisible();
  await app.expectAccessible();

  await firn.shorten({ code: "ad", url: `${firn.base}/shop?plan=a%20b#top` });
  await page.goto(`${firn.base}/app/edit?code=ad`);
  await page.getByText("Count the sign-ups and sales").click();
  await page.getByLabel("Track conversions").check();
  await app.press("Save changes");
  await expect.poll(async () => (await firn.api("GET", "links/ad")).track_conversions).toBe(true);

  const shop = await context.newPage();
  const body = `${script}<input type="hidden" name="firn_click"><a href="https://buy.stripe.com/x?a=1">Buy</a>`;
  await shop.route("**/shop*", (route) => route.fulfill({ contentType: "text/html", body }));
  const landing = (await firn.visit("ad")).headers.get("location");
  const token = new URL(landing).searchParams.get("firn_click");
  await shop.goto(landing);
  await expect(shop).toHaveURL(`${firn.base}/shop?plan=a%20b#top`);
  await shop.goto(`${firn.base}/shop-later`);
  await expect(shop.locator("input")).toHaveValue(token);
  await expect(shop.getByRole("link")).toHaveAttribute(
    "href",
    `https://buy.stripe.com/x?a=1&client_reference_id=${token}`,
  );
  await shop.close();

  await firn.visit("ad");
  const sale = { click: token, name: "<i>sale</i>", external_id: "1", amount: 4900, currency: "EUR" };
  for (const more of [{}, { external_id: "2", currency: "JPY" }, { external_id: "3", refund_of: "1", amount: 50 }])
    await firn.api("POST", "stats/conversions", { ...sale, ...more });
  await page.goto(`${firn.base}/app/analytics`);
  await expect(app.figure("Conversion rate")).toHaveText("50.0%");
  await expect(app.figure("Revenue")).toHaveText(["€48.50", "JP¥4,900"]);
  await page.getByText("By link").click();
  await expect(app.panel("Conversions").getByRole("row", { name: "/ad" })).toContainText("<i>sale</i>: 2");
  await app.expectAccessible();
});

test("a split shows each side's interval, and no winner on noise", async ({ app, page, firn }) => {
  const rules = [{ name: "new", url: "https://example.com/new", percent: 50 }];
  await firn.shorten({ code: "test", track_conversions: true, rules });
  const sides = { new: [], old: [] };
  for (let n = 0; n < 260; n++) {
    const to = new URL(
      (await firn.visit("test", { "X-Forwarded-For": `11.0.${n >> 8}.${n & 255}` })).headers.get("location"),
    );
    sides[to.pathname === "/new" ? "new" : "old"].push(to.searchParams.get("firn_click"));
  }
  const convert = async (tokens) => {
    for (const click of tokens)
      await firn.api("POST", "stats/conversions", { click, name: "signup", external_id: click });
  };
  await convert([...sides.new.slice(0, 8), ...sides.old.slice(0, 4)]);
  await app.signIn("analytics?code=test");
  await expect(page.getByText("No winner yet")).toBeVisible();
  await expect(page.getByRole("row", { name: "Main destination" })).toContainText(/\d\.\d% to \d+\.\d%/);
  await convert(sides.new.slice(8, 40));
  await expect(page.getByRole("row", { name: "Winner" })).toContainText("new");
  await page.setViewportSize({ width: 360, height: 740 });
  await app.expectAccessible();
});
