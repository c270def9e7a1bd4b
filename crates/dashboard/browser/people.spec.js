import { createHmac } from "node:crypto";
import { expect, test } from "./fixtures.js";

const PASSWORD = "a long enough password";

/** What an authenticator app shows, by RFC 6238. */
function appCode(secret, stepsAhead) {
  const bits = [...secret].map((letter) =>
    "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".indexOf(letter).toString(2).padStart(5, 0),
  );
  const key = Buffer.from(
    bits
      .join("")
      .match(/.{8}/g)
      .map((byte) => Number.parseInt(byte, 2)),
  );
  const step = Buffer.alloc(8);
  step.writeBigInt64BE(BigInt(Math.floor(Date.now() / 30_000) + stepsAhead));
  const digest = createHmac("sha1", key).update(step).digest();
  return String((digest.readUInt32BE(digest[19] & 15) & 0x7fffffff) % 1e6).padStart(6, 0);
}

async function join(page, url, name) {
  await page.goto(url);
  await page.getByLabel("Your name").fill(name);
  await page.getByLabel("Choose a password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("navigation", { name: "Main" })).toBeVisible();
}

const invitation = async (firn, email, role) => (await firn.api("POST", "invitations", { email, role })).url;

async function signOut(app, page) {
  await page.getByRole("button", { name: "Signed in as" }).click();
  await app.choose("Sign out");
}

async function signIn(app, page, email, password = PASSWORD) {
  await app.box("E-mail").fill(email);
  await app.box("Password").fill(password);
  await page.keyboard.press("Enter");
}

test("the admin key makes the first account, and one person alone never sees the word workspace", async ({
  app,
  page,
  firn,
}) => {
  app.provokes("422");
  await app.signIn();
  await app.expectAccessible();
  await app.press("Make my account");
  await app.box("Your name").fill("Owner");
  await app.box("E-mail").fill("owner@example.com");
  await app.box("Choose a password").fill("short");
  await page.keyboard.press("Enter");
  await expect(app.box("Choose a password")).toHaveAccessibleErrorMessage(/from 8/);
  await app.box("Choose a password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("button", { name: "Signed in as owner@example.com" })).toBeVisible();
  expect(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage, document.cookie]))).not.toMatch(
    new RegExp(`${firn.key}|firn_session`),
  );
  expect((await firn.api("GET", "invitations")).items).toEqual([]);

  await app.box("Long URL").fill("example.com/first");
  await page.keyboard.press("Enter");
  await expect(app.rows).toHaveText([/by owner@example\.com/]);
  for (const name of [
    "",
    "new",
    "analytics",
    "import",
    "domains",
    "tags",
    "members",
    "keys",
    "blocked",
    "audit",
    "account",
  ]) {
    await page.goto(`${firn.base}/app/${name}`);
    await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
    expect(await page.locator("body").ariaSnapshot()).not.toMatch(/workspace|may not/i);
    if (["members", "audit", "account"].includes(name)) await app.expectAccessible();
  }
});

test("a person turns an authenticator app on, signs in with it, ends a session and gets a reset link", async ({
  app,
  page,
  firn,
}) => {
  app.provokes("401");
  await join(page, await invitation(firn, "careful@example.com", "viewer"), "Careful");
  await firn.api("POST", "sessions", { email: "careful@example.com", password: PASSWORD });
  await page.goto(`${firn.base}/app/account`);
  await app.press("End the session of A program");
  await app.press("End");
  await expect(page.getByRole("row")).toHaveText([/Browser/, /Chrome on Linux.*This one/]);

  await app.press("Set up");
  await app.box("Your password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await expect
    .poll(() => app.dialog.getByRole("img", { name: "QR code" }).evaluate((image) => image.naturalWidth))
    .toBeGreaterThan(0);
  const secret = await app.dialog.getByRole("code").textContent();
  await app.box("The code that it shows").fill(appCode(secret, 0));
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog", { name: "Your recovery codes" }).getByRole("code")).toHaveText(
    /^(\w{4}-\w{4}-\w{4}-\w{4}\s?){10}$/,
  );
  await app.press("Close");

  await signOut(app, page);
  await signIn(app, page, "careful@example.com", "mistyped");
  await expect(app.box("Password")).toHaveAccessibleErrorMessage(/wrong/);
  await expect(app.box("Code")).toBeHidden();
  await signIn(app, page, "careful@example.com");
  await expect(app.box("Code")).toBeFocused();
  await app.expectAccessible();
  await app.box("Code").fill(appCode(secret, 1));
  await page.keyboard.press("Enter");
  await expect(page.getByText("Recovery codes left: 10")).toBeVisible();

  const [{ id }] = (await firn.api("GET", "members")).items;
  await page.goto((await firn.api("POST", `members/${id}/reset`, { remove_totp: true })).url);
  await app.box("New password").fill("another good password");
  await page.keyboard.press("Enter");
  await app.follow("Go to the sign-in page");
  await signIn(app, page, "careful@example.com", "another good password");
  await expect(page.getByText("No links yet")).toBeVisible();
});

test("an admin sets a second team up, moves a link to it, removes its author and reads the audit log", async ({
  app,
  page,
  browser,
  firn,
}) => {
  await firn.shorten({ code: "brochure" });
  await join(page, await invitation(firn, "owner@example.com", "admin"), "Owner");
  await page.goto(`${firn.base}/app/members`);
  await app.press("Add a separate team");
  await app.box("Name").fill("Sales");
  await app.press("Create");
  await expect(page.getByRole("button", { name: "Workspace sales" })).toBeVisible();
  await app.press("Invite someone");
  await app.box("E-mail").fill("author@example.com");
  await app.box("Role").selectOption("author");
  await app.press("Invite");
  const url = await app.dialog.getByRole("code").textContent();
  await app.press("Close");

  const author = await (await browser.newContext({ viewport: { width: 375, height: 700 } })).newPage();
  await join(author, url, "<b>Author</b>");
  await expect(author.getByText("No links yet")).toBeVisible();
  await expect(author.getByRole("link", { name: "Import" })).toHaveCount(0);
  await author.getByLabel("Long URL").fill("example.com/offer");
  await author.keyboard.press("Enter");
  await author.getByRole("link", { name: "Analytics", exact: true }).click();
  await expect(author.getByText("Live", { exact: true })).toBeVisible();

  const switchTo = async (name) => {
    await page.getByRole("button", { name: /^Workspace/ }).click();
    await page.getByRole("menuitemradio", { name }).click();
    await expect(page.getByRole("button", { name: `Workspace ${name}` })).toBeVisible();
  };
  await switchTo("default");
  await expect(app.rows).toHaveText([/brochure.*by admin/]);
  await page.getByRole("button", { name: "Actions for" }).click();
  await app.choose("Move to another workspace");
  await app.press("Move");
  await expect(app.rows).toHaveCount(0);
  await switchTo("sales");
  await expect(app.rows).toHaveCount(2);
  await app.follow("by author@example.com");
  await expect(app.rows).toHaveText([/offer/]);

  await page.setViewportSize({ width: 375, height: 700 });
  await page.goto(`${firn.base}/app/members`);
  await expect(page.getByText("<b>Author</b>")).toBeVisible();
  await app.expectAccessible();
  await app.press("Actions for author@example.com");
  await app.choose("Remove");
  await expect(app.dialog).toContainText("They own 1 link and 0 keys");
  await app.box("Hand their links to").selectOption("owner@example.com");
  await app.press("Remove");
  await expect(author.getByRole("heading", { name: "Sign in to Firn" })).toBeVisible();
  await author.context().close();

  await app.follow("Audit log");
  await app.box("Show").selectOption("Links");
  await app.press("Filter");
  await expect(page.getByRole("row")).toHaveText([
    /Link handed over.*to: owner@/,
    /Link moved.*brochure/,
    /author@example.com.*Link created/,
  ]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(375);
  await app.expectAccessible();
  await app.press("Export");
  expect((await app.download(() => app.choose("CSV"))).trim().split("\n")).toHaveLength(4);
});
