import { randomUUID } from "node:crypto";
import { csv, expect, test } from "./fixtures.js";

// It also runs against a cluster, whose store holds other tests' links.
test("a marketer signs in, shortens, sees the click, filters, edits, imports and signs out", async ({
  app,
  page,
  context,
  firn,
}) => {
  const word = `w${randomUUID().slice(0, 8)}`;
  // A page of the server itself, so that following the link stays on loopback.
  const destination = `${firn.base}/healthz?${word}`;
  await app.signIn();

  await expect(app.box("Long URL")).toBeFocused();
  await page.keyboard.insertText(destination);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("button", { name: "Copy", exact: true })).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("button", { name: "Copied" })).toBeVisible();
  const shortUrl = await page.evaluate(() => navigator.clipboard.readText());
  const code = shortUrl.split("/").at(-1);
  await app.expectAccessible();

  await app.rows.filter({ hasText: code }).getByRole("link", { name: "0 clicks" }).click();
  await expect(app.figure("Clicks")).toHaveText("0");
  const visitor = await context.newPage();
  await visitor.goto(shortUrl);
  expect(visitor.url()).toBe(destination);
  await visitor.close();
  await firn.visit(code);
  await expect(app.figure("Clicks")).toHaveText("2");

  await app.panel("Technology").getByRole("link", { name: "Desktop" }).click();
  await expect(app.figure("Clicks")).toHaveText("1");
  await expect(page).toHaveURL(/device=desktop/);
  await page.goBack();
  await expect(app.figure("Clicks")).toHaveText("2");

  await app.follow("Edit");
  await app.box("Destination").fill(`https://example.com/${word}`);
  await app.press("Save changes");
  await expect(page.getByText("Saved.")).toBeVisible();
  await expect.poll(async () => (await firn.visit(code)).headers.get("location")).toBe(`https://example.com/${word}`);
  await app.follow("History");
  await expect(page.getByRole("insertion")).toHaveText(`https://example.com/${word}`);

  await app.follow("Import");
  const file = csv(`code,url\n${word}-a,https://example.com/a\n${word}-b,javascript:alert(1)\n`);
  await page.getByLabel("Drop a file here").setInputFiles(file);
  await expect(app.panel("Report")).toContainText("1 link can be imported");
  await expect(firn.api("GET", `links/${word}-a`)).rejects.toThrow("not_found");
  await app.expectAccessible();
  await app.press("Import 1 link");
  await expect(app.panel("Report")).toContainText("Imported 1 link");
  await expect(page.getByRole("row", { name: "Rejected" })).toContainText("javascript");
  await app.follow("See your links");
  await app.box("Search links").fill(word);
  await expect(app.rows).toHaveText([new RegExp(`${word}-a`), new RegExp(code)]);

  await page.getByRole("button", { name: "Signed in as" }).click();
  await app.choose("Sign out");
  await expect(page.getByRole("heading", { name: "Sign in to Firn" })).toBeVisible();
  expect(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain(firn.key);
});
