import { expect, test } from "./fixtures.js";

test("the bookmarklet opens a filled-in link, and ShareX's file shortens", async ({ app, page, context, firn }) => {
  await page.goto(`${firn.base}/app/apps`);
  await page.getByLabel("API key").fill(firn.key);
  await page.getByRole("checkbox").check();
  await page.getByLabel("API key").press("Enter");
  const code = await page.getByRole("link", { name: "Shorten with Firn" }).getAttribute("href");
  await app.expectAccessible();

  const [article, address] = [await context.newPage(), `${firn.base}/article?a=1&b=%26#part`];
  await article.route("**/article*", (route) =>
    route.fulfill({ contentType: "text/html", body: "<title>A & B</title>" }),
  );
  await article.goto(address);
  const [form] = await Promise.all([
    context.waitForEvent("page"),
    article.evaluate((code) => location.assign(code), code),
  ]);
  await app.press("Create link", form);
  await expect(form.getByText("The link is ready.")).toBeVisible();
  expect((await firn.api("GET", "links")).items).toMatchObject([{ url: address, title: "A & B" }]);

  await app.press("Download for ShareX");
  const file = JSON.parse(await app.download(() => app.press("Download", app.dialog)));
  const answer = await fetch(file.RequestURL, {
    method: file.RequestMethod,
    headers: file.Headers,
    body: file.Data.replace("{input}", "https://example.com/shot"),
  });
  const shortUrl = (await answer.json())[file.URL.match(/^{json:(.+)}$/)[1]];
  expect((await fetch(shortUrl, { redirect: "manual" })).headers.get("location")).toBe("https://example.com/shot");
  expect((await firn.api("GET", "keys")).items).toMatchObject([{ scopes: ["write"] }]);
});

test("an old token is brought in as a key", async ({ app, page, firn }) => {
  await app.signIn("keys");
  await app.press("Create a key");
  await app.box("Name").fill("WordPress");
  await page.getByText("Old clients").click();
  await app.box("Old token or key").fill(" 1a2b3c4d5e ");
  await page.getByLabel("Take time-limited signatures").check();
  await app.expectAccessible();
  await app.press("Create");
  await expect(page.getByRole("row", { name: "WordPress" })).toBeVisible();
  const me = await fetch(`${firn.base}/api/v1/me`, { headers: { Authorization: "Bearer 1a2b3c4d5e" } });
  expect(await me.json()).toMatchObject({ name: "WordPress", timed_signatures: true });
});
