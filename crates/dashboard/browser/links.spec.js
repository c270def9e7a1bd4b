import { expect, test } from "./fixtures.js";

test("the list grows as it is scrolled, and its search and filters are in the address", async ({ app, page, firn }) => {
  const link = (n) => ({ url: `https://example.com/${n}`, code: `n${n}`, tags: n < 3 ? ["first"] : [] });
  await firn.api("POST", "bulk", {
    operations: Array.from({ length: 70 }, (_, n) => ({ action: "create", link: link(n) })),
  });
  await firn.api("POST", "domains", { name: "go.example.com" });
  await firn.shorten({ code: "café/menü", domain: "go.example.com", title: "Lunch" });
  await app.signIn();
  await expect(app.rows).toHaveCount(50);
  await app.rows.last().scrollIntoViewIfNeeded();
  await expect(app.rows).toHaveCount(71);

  await app.rows.nth(60).getByRole("link").first().click();
  await expect(app.figure("Clicks")).toHaveText("0");
  await page.goBack();
  await expect(app.rows.nth(60)).toBeInViewport();

  await app.box("Tag").selectOption("first");
  await expect(app.rows).toHaveText([/n2/, /n1/, /n0/]);
  await app.press("Export");
  expect((await app.download(() => app.choose("CSV"))).trim().split("\n")).toHaveLength(4);
  await app.box("Domain").selectOption("go.example.com");
  await app.follow("Show all links");
  await page.keyboard.press("/");
  await page.keyboard.type("lun");
  await expect(app.rows).toHaveText([/go\.example\.com\/café\/menü/]);
  await page.reload();
  await expect(app.box("Search links")).toHaveValue("lun");

  await page.getByRole("button", { name: "Actions for" }).press("Enter");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(app.dialog.getByRole("img")).toHaveJSProperty("complete", true);
  expect(await app.download(() => app.press("SVG"))).toContain("<svg");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("button", { name: "Actions for" })).toBeFocused();
});

test("bulk actions change the selected links alone, and never undo someone else's change", async ({
  app,
  page,
  firn,
}) => {
  for (const code of ["one", "two", "three"]) await firn.shorten({ code, tags: ["old"] });
  const links = async () =>
    (await firn.api("GET", "links")).items.map(({ code, tags, state }) => `${code} ${tags} ${state}`);
  await app.signIn();
  await app.box("Select all").check();
  await page.getByLabel(/Select .*three/).uncheck();
  await firn.api("PATCH", "links/two", { tags: ["theirs"] });
  await app.press("Tag");
  await app.box("Tags").fill("new");
  await app.press("Add tags");
  await expect(page.getByText("Tagged 1 link. 1 failed. two: Someone changed this link")).toBeVisible();
  expect(await links()).toEqual(["three old active", "two theirs active", "one old,new active"]);

  await app.press("Disable");
  await expect(app.rows.nth(1)).toContainText("Disabled");
  await page.getByLabel(/Select .*one/).check();
  await app.press("Untag");
  await app.box("old", app.dialog).check();
  await app.press("Take off");
  await expect(page.getByText("Untagged 1 link.")).toBeVisible();
  await page.getByLabel(/Select .*three/).check();
  await app.press("Delete");
  await app.press("Delete", app.dialog);
  await expect(app.rows).toHaveCount(2);
  expect(await links()).toEqual(["two theirs disabled", "one new active"]);
});

test("a server that does not answer is named, and trying again works", async ({ app, page, firn }) => {
  app.provokes("ERR_FAILED");
  await firn.shorten({ code: "back" });
  await page.route("**/api/v1/links?*", (route) => route.abort(), { times: 1 });
  await page.route("**/api/v1/stats/totals?*", (route) => route.abort());
  await app.signIn();
  await expect(page.getByRole("alert")).toContainText("Firn did not answer");
  await app.press("Try again");
  await expect(app.rows).toHaveText([/back.*– clicks/]);
});

test("shortening again after a lost answer makes no second link", async ({ app, page, firn }) => {
  app.provokes("ERR_FAILED");
  await app.signIn();
  await expect(page.getByText("No links yet")).toBeVisible();
  await page.route("**/api/v1/links", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await app.box("Long URL").fill("https://example.com/1 https://example.com/2");
  await app.press("Shorten");
  await expect(app.box("Long URL")).toHaveAccessibleErrorMessage(/several URLs/);
  await app.box("Long URL").fill("example.com/once");
  await app.press("Shorten");
  await expect(page.getByRole("alert")).toContainText("Firn did not answer");
  await app.press("Shorten");
  await expect(app.rows).toHaveCount(1);
  expect((await firn.api("GET", "links")).items).toHaveLength(1);
});

test("a link that is made while the list is on its way stays in the list", async ({ app, page, firn }) => {
  await firn.shorten({ code: "older" });
  let answer;
  await page.route("**/api/v1/links?*", async (route) => {
    const response = await route.fetch();
    answer = () => route.fulfill({ response });
  });
  await app.signIn();
  await expect.poll(() => answer).toBeDefined();
  await app.box("Long URL").fill("https://example.com/newer");
  await page.keyboard.press("Enter");
  await expect(app.rows).toHaveText([/newer/]);
  await answer();
  await expect(app.rows).toHaveText([/newer/, /older/]);
});

test("selecting all takes every link that matches, and tagging asks for a tag", async ({ app, page, firn }) => {
  const operations = Array.from({ length: 120 }, (_, n) => ({ action: "create", link: { url: `example.com/${n}` } }));
  await firn.api("POST", "bulk", { operations });
  await app.signIn();
  await app.box("Select all").check();
  await expect(page.getByText("120 selected")).toBeVisible();
  await app.press("Tag");
  await app.press("Add tags");
  await expect(app.box("Tags")).toHaveAccessibleErrorMessage("Choose at least one tag.");
  await app.box("Tags").fill("..");
  await app.press("Add tags");
  await expect(page.getByText("Tagged 120 links.")).toBeVisible();

  await page.goto(`${firn.base}/app/tags`);
  await app.press("Remove ..");
  await app.press("Remove", app.dialog);
  await expect(page.getByText("No tags yet")).toBeVisible();
});

test("what looks alive and is not is marked, and a host that cannot be served is not offered", async ({
  app,
  page,
  firn,
}) => {
  for (const name of ["bit.ly", "bücher.example", "old.example"])
    await firn.api("POST", "domains", { name, root_url: "https://bad.example/" });
  await firn.shorten({ domain: "old.example" });
  await firn.api("DELETE", "domains/old.example");
  await firn.api("POST", "blocked-hosts", { name: "bad.example" });
  await app.signIn();
  await expect(app.rows).toHaveText([/Domain removed/]);
  await expect(app.box("Short domain").getByRole("option")).toHaveText([/127/, "bücher.example"]);
  await page.goto(`${firn.base}/app/domains`);
  await expect(page.getByRole("row", { name: "bücher.example" })).toContainText("Blocked host");
});
