import { csv, expect, test } from "./fixtures.js";

test("an admin manages domains, tags, blocked hosts and keys", async ({ app, page, firn }) => {
  const names = async (path) => (await firn.api("GET", path)).items.map(({ name }) => name);
  await app.signIn("domains");
  for (const [tab, path, add, label, name] of [
    ["Domains", "domains", "Add a domain", "Domain", "go.example.com"],
    ["Tags", "tags", "Add a tag", "Name", "a/b"],
    ["Blocked hosts", "blocked-hosts", "Block a host", "Host", "bad.example.com"],
  ]) {
    await app.follow(tab);
    await app.press(add);
    await app.box(label, app.dialog).fill(name);
    await page.keyboard.press("Enter");
    const row = page.getByRole("row", { name });
    await expect(row).toBeVisible();
    expect(await names(path)).toContain(name);
    await row.getByRole("button", { name: /^(Remove|Unblock)/ }).click();
    await app.dialog.getByRole("button", { name: /^(Remove|Unblock)/ }).click();
    await expect(row).toHaveCount(0);
    await expect(app.dialog).toHaveCount(0);
    expect(await names(path)).not.toContain(name);
  }

  await app.follow("API keys");
  await app.press("Create a key");
  await app.box("Name").fill("Reports");
  await app.box("Access").selectOption("Read only");
  await app.press("Create");
  const headers = { Authorization: `Bearer ${await app.dialog.getByRole("code").textContent()}` };
  const me = () => fetch(`${firn.base}/api/v1/me`, { headers }).then((answer) => answer.json());
  expect(await me()).toMatchObject({ name: "Reports", scopes: ["read"] });
  await app.expectAccessible();
  await app.press("Close");
  await app.press("Revoke Reports");
  await app.press("Revoke");
  await expect(page.getByText("No keys yet")).toBeVisible();
  expect((await me()).status).toBe(401);
});

test("a key that only reads is offered no change, and is signed out once it is revoked", async ({
  app,
  page,
  firn,
}) => {
  app.provokes("401");
  await firn.shorten({ code: "seen" });
  const { id, key } = await firn.api("POST", "keys", { name: "Reader", scopes: ["read"] });
  await app.signIn("", key);
  await page.getByRole("button", { name: "Actions for" }).click();
  await expect(page.getByRole("menuitem")).toHaveText(["Details", "Analytics", "QR code", "History"]);
  await expect(page.getByText(/^(Shorten|New link|Import|Select all shown)$/)).toHaveCount(0);
  await app.choose("Details");
  await expect(app.box("Destination")).toBeDisabled();
  await app.follow("Settings");
  await expect(page.getByRole("navigation", { name: "Settings" }).getByRole("link")).toHaveText(["Domains", "Tags"]);
  await expect(page.getByRole("main").getByRole("button")).toHaveCount(0);
  await page.goto(`${firn.base}/app/keys`);
  await expect(page.getByText("This key may not do that")).toBeVisible();

  await firn.api("DELETE", `keys/${id}`);
  await app.follow("Links");
  await expect(app.box("API key")).toHaveAccessibleErrorMessage(/revoked/);
});

test("a key that is held to a domain works there, and is offered nothing that concerns all", async ({
  app,
  page,
  firn,
}) => {
  await firn.api("POST", "domains", { name: "go.example.com" });
  await firn.shorten({ code: "elsewhere" });
  const { key } = await firn.api("POST", "keys", { name: "Team", scopes: ["admin"], domains: ["go.example.com"] });
  await app.signIn("", key);
  await app.box("Long URL").fill("example.com/team");
  await app.press("Shorten");
  await expect(app.rows).toHaveText([/go\.example\.com\//]);
  await app.follow("Analytics");
  await expect(app.figure("Clicks")).toHaveText("0");
  await page.goto(`${firn.base}/app/tags`);
  await expect(page.getByRole("navigation", { name: "Settings" }).getByRole("link")).toHaveText([
    "Domains",
    "Tags",
    "Apps",
  ]);
  await expect(page.getByRole("main").getByRole("button")).toHaveCount(0);
});

test("a wrong key is refused, and a real server takes none from the address", async ({ app, page, firn }) => {
  app.provokes("401");
  await page.goto(`${firn.base}/app#key=${firn.key}`);
  await app.box("API key").fill("wrong");
  await app.press("Sign in");
  await expect(app.box("API key")).toHaveAccessibleErrorMessage(/does not work/);
  await app.expectAccessible();

  await app.box("API key").fill(` ${firn.key} `);
  await page.getByLabel("Stay signed in").uncheck();
  await app.press("Sign in");
  await expect(page.getByText("No links yet")).toBeVisible();
  await expect(page.getByText("Demo")).toHaveCount(0);
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
});

test("a block list is loaded from a file, says what it skipped, and is removed", async ({ app, page, firn }) => {
  await firn.shorten({ code: "bait", url: "https://bad.example/x" });
  await app.signIn("blocked");
  await app.press("Load a list");
  await app.box("File").setInputFiles(csv("bad.example\nhttps://fine.example/one-page\n", "phishing.txt"));
  await app.press("Load");
  await expect(app.dialog.getByRole("row", { name: "https://fine.example/one-page" })).toBeVisible();
  await app.press("Close");
  expect((await firn.visit("bait")).status).not.toBe(302);
  await app.press("Remove phishing");
  await app.press("Remove");
  await expect(page.getByText("No host is blocked")).toBeVisible();
  expect((await firn.visit("bait")).status).toBe(302);
});

test("Enter copies a new key, and a name that is in use is refused", async ({ app, page, firn }) => {
  await firn.api("POST", "keys", { name: "Reader" });
  await app.signIn("keys");
  await app.press("Create a key");
  for (const name of ["reader", "Admin"]) {
    await app.box("Name").fill(name);
    await page.keyboard.press("Enter");
    await expect(app.box("Name")).toHaveAccessibleErrorMessage(/Another key has this name/);
  }
  await app.box("Name").fill("Writer");
  await page.keyboard.press("Enter");
  await expect(app.dialog.getByRole("button", { name: "Copy" })).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(app.dialog.locator("code")).toHaveText(await page.evaluate(() => navigator.clipboard.readText()));
});
