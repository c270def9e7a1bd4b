// Shlink's own clients, unchanged, on Firn.

import { once } from "node:events";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { expect, test } from "@playwright/test";
import { ShlinkApiClient } from "@shlinkio/shlink-js-sdk";
import { FetchHttpClient } from "@shlinkio/shlink-js-sdk/fetch";
import { build } from "esbuild";
import { startFirn } from "./server.js";

let firn;
test.beforeEach(async () => {
  firn = await startFirn("serve", ["--compatible-apis", "shlink", "--cors-origins", "*"]);
});
test.afterEach(() => firn.stop());

const awaitClicks = (clicks) => expect.poll(async () => (await firn.api("GET", "stats")).clicks).toBe(clicks);

test("every call of the SDK is answered", async () => {
  const shlink = new ShlinkApiClient(new FetchHttpClient(), { baseUrl: firn.base, apiKey: firn.key });
  const [link, longUrl] = [{ shortCode: "docs/ü" }, "https://example.com/"];
  expect(await shlink.health()).toMatchObject({ status: "pass", version: "5.0.0" });
  const made = await shlink.createShortUrl({ longUrl, customSlug: link.shortCode, tags: ["a b"], title: "Docs" });
  expect(await shlink.getShortUrl(link)).toEqual(made);
  expect((await shlink.createShortUrl({ longUrl, findIfExists: true })).shortUrl).toBe(made.shortUrl);
  const edit = { title: null, maxVisits: 9, forwardQuery: false };
  expect(await shlink.updateShortUrl(link, edit)).toMatchObject({ title: null, meta: { maxVisits: 9 }, tags: ["a b"] });

  const conditions = [
    { type: "device", matchKey: null, matchValue: "ios" },
    { type: "device", matchKey: null, matchValue: "mobile" },
    { type: "language", matchKey: null, matchValue: "de" },
    { type: "geolocation-country-code", matchKey: null, matchValue: "AT" },
    { type: "query-param", matchKey: "from", matchValue: "poster" },
    { type: "after-date", matchKey: null, matchValue: "2020-01-01T00:00:00+00:00" },
    { type: "before-date", matchKey: null, matchValue: "2099-01-01T00:00:00+00:00" },
  ];
  const rule = { longUrl: "https://example.com/de", conditions };
  await shlink.setShortUrlRedirectRules(link, { redirectRules: [rule] });
  const rules = { defaultLongUrl: longUrl, redirectRules: [{ ...rule, priority: 1 }] };
  expect(await shlink.getShortUrlRedirectRules(link)).toEqual(rules);
  const destination = async (Country) =>
    (await firn.visit("docs/ü?from=poster", { "Accept-Language": "de-AT", Country })).headers.get("location");
  expect([await destination("AT"), await destination("CH")]).toEqual([rule.longUrl, longUrl]);
  await awaitClicks(2);

  const lists = [
    shlink.getShortUrlVisits(link),
    shlink.getTagVisits("a b"),
    shlink.getDomainVisits("DEFAULT"),
    shlink.getNonOrphanVisits({ excludeBots: true }),
  ];
  for (const { data } of await Promise.all(lists))
    expect(data.map((visit) => visit.visitLocation.countryName).sort()).toEqual(["Austria", "Switzerland"]);
  expect((await shlink.getOrphanVisits()).data).toEqual([]);
  expect((await shlink.getVisitsOverview()).nonOrphanVisits.nonBots).toBe(2);
  expect((await shlink.listShortUrls({ orderBy: { field: "visits", dir: "DESC" } })).pagination.totalItems).toBe(1);

  await shlink.editTag({ oldName: "a b", newName: "c" });
  expect((await shlink.tagsStats()).data).toMatchObject([{ tag: "c", shortUrlsCount: 1 }]);
  await shlink.deleteTags(["c"]);
  expect((await shlink.listTags()).data).toEqual([]);
  const [{ domain }] = (await shlink.listDomains()).data;
  await shlink.editDomainRedirects({ domain, baseUrlRedirect: longUrl });
  expect((await firn.visit("")).headers.get("location")).toBe(longUrl);

  await expect(shlink.mercureInfo()).rejects.toMatchObject({ status: 501 });
  await expect(shlink.deleteShortUrlVisits(link)).rejects.toMatchObject({ status: 403 });
  await expect(shlink.deleteOrphanVisits()).rejects.toMatchObject({ status: 403 });
  await shlink.deleteShortUrl(link);
  await expect(shlink.getShortUrl(link)).rejects.toMatchObject({ status: 404, shortCode: link.shortCode });
});

test("the web component, on another origin, makes a link and shows its visits", async ({ page, context }) => {
  const entryPoints = [fileURLToPath(new URL("shlink-app.js", import.meta.url))];
  const loader = { ".css": "empty" };
  const [bundle] = (await build({ entryPoints, bundle: true, write: false, minify: true, loader })).outputFiles;
  const site = createServer(({ url }, response) => {
    response.setHeader("Content-Type", `text/${url === "/app.js" ? "javascript" : "html"}; charset=utf-8`);
    response.end(url === "/app.js" ? bundle.contents : '<!doctype html><body><script src="/app.js"></script>');
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  const [origin, troubles] = [`http://127.0.0.1:${site.address().port}`, []];
  try {
    await context.route(
      (url) => url.hostname !== "127.0.0.1",
      (route) => route.abort(),
    );
    page.on("pageerror", (error) => troubles.push(error.message));
    page.on("response", (answer) => {
      if (!answer.ok() && !answer.url().endsWith("mercure-info")) troubles.push(`${answer.status()} ${answer.url()}`);
    });
    await page.addInitScript((server) => Object.assign(window, { server }), { baseUrl: firn.base, apiKey: firn.key });
    await firn.shorten({ code: "older", tags: ["spring"] });

    await page.goto(`${origin}/create-short-url`);
    await page.getByPlaceholder("URL to be shortened").fill("https://example.com/made");
    await page.getByPlaceholder("Custom slug").fill("made");
    await page.getByRole("button", { name: "Save" }).click();
    await expect(page.getByText(`${firn.base}/made`)).toBeVisible();
    await firn.visit("made", { Country: "SE", Referer: "https://news.example/" });
    await awaitClicks(1);

    await page.goto(`${origin}/overview`);
    await expect(page.getByRole("row", { name: /example\.com\/made/ })).toBeVisible();
    await page.goto(`${origin}/short-code/made/visits/list`);
    const visit = page.getByRole("row", { name: /Sweden/ });
    for (const text of ["Safari", "iOS", "news.example"]) await expect(visit).toContainText(text);
    await page.goto(`${origin}/manage-tags`);
    await expect(page.getByRole("row", { name: /spring/ })).toBeVisible();
    await page.goto(`${origin}/manage-domains`);
    await expect(page.getByRole("row", { name: /127\.0\.0\.1/ })).toBeVisible();
    expect(troubles).toEqual([]);
  } finally {
    site.close();
    site.closeAllConnections();
  }
});
