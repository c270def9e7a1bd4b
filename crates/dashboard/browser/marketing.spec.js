// A marketer's everyday work, on a phone.

import { csv, expect, test } from "./fixtures.js";

test.use({ viewport: { width: 380, height: 800 } });

const LOGO = {
  name: "logo.svg",
  mimeType: "image/svg+xml",
  buffer: Buffer.from(
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 4"><circle cx="2" cy="2" r="2" fill="teal"/></svg>',
  ),
};
const unfold = (within, name) =>
  within
    .locator("summary")
    .filter({ has: within.page().getByText(name, { exact: true }) })
    .click();
const isLoaded = (image) => expect.poll(() => image.evaluate((element) => element.naturalWidth)).toBeGreaterThan(0);

async function pick(page, press) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press()]);
  await chooser.setFiles(LOGO);
}

test("a sheet comes back with a link on each row, and the same links a second time", async ({ app, page }) => {
  await app.signIn();
  await app.press("Work on many links");
  await app.choose("A link for each row");
  await page.getByLabel("Drop a file here").setInputFiles(csv("name,phone\nA,+447700900001\nB,+447700900002\n"));
  await app.box("Destination").fill("example.com/offer");
  const sheet = await app.download(() => app.press("Make the links"));
  expect(sheet).toMatch(/^name,phone,short_url\r\nA,\+447700900001,http\S+\/\w{7}\r\nB,/);
  await expect(app.figure("New links")).toHaveText("2");
  await app.expectAccessible();
  expect(await app.download(() => app.press("Make the links"))).toBe(sheet);
  await expect(app.figure("Made before")).toHaveText("2");
});

test("the editor mends a code, and sets a preview, a template, a button and a note", async ({ app, page, firn }) => {
  await firn.shorten({ code: "sprnig" });
  await app.signIn("edit?code=sprnig");
  const main = page.locator("main");
  await unfold(main, "Codes");
  await app.press("Add a code");
  await app.box("New code").fill("spring");
  await app.press("Add", app.dialog);
  await expect(page.getByRole("heading", { level: 1 })).toContainText("/spring");

  for (const name of ["Preview", "Availability", "Redirect", "Note"]) await unfold(main, name);
  await app.box("Preview title").fill("<b>Spring</b>");
  await pick(page, () => app.press("Upload a picture"));
  const card = page.getByRole("figure", { name: "How it will look" });
  await expect(card).toContainText("<b>Spring</b>");
  await isLoaded(card.getByRole("img"));
  await app.box("Template").fill(`${firn.base}/robots.txt?n={1}`);
  await page.getByLabel("Ask visitors to press a button").check();
  await app.box("Note").fill("For the fair");
  await app.expectAccessible();
  await app.press("Save changes");
  await expect(page.getByRole("img", { name: "Note: For the fair" })).toBeVisible();
  expect((await firn.api("GET", "links/sprnig")).preview.image).toMatch(/\.jpg$/);

  await page.goto(`${firn.base}/SPRNIG/7`);
  await app.press("Open the link");
  await expect(page).toHaveURL(`${firn.base}/robots.txt?n=7`);
});

test("links are moved, updated from a file, sorted, deleted and restored", async ({ app, page, firn }) => {
  for (const code of ["a", "b"]) await firn.shorten({ code, url: `https://old.example/${code}` });
  await firn.visit("a");
  await app.signIn("replace");
  await app.box("Destinations that begin with").fill("old.example");
  await app.box("Shall begin with").fill("new.example");
  await app.press("Show the changes");
  await expect(page.getByRole("insertion")).toHaveText(["https://new.example/b", "https://new.example/a"]);
  expect((await firn.api("GET", "links/a")).url).toBe("https://old.example/a");
  await app.expectAccessible();
  await app.press("Change 2 links");
  await expect(app.panel("Changes")).toContainText("Changed 2 links");

  await app.follow("Import");
  await page.getByLabel("Drop a file here").setInputFiles(csv("code,url,title\nb,https://new.example/b,Edited\n"));
  await unfold(page.locator("main"), "Options");
  await page.getByLabel("Update the links that are here already").check();
  await expect(page.getByRole("insertion")).toHaveText("Edited");
  await app.press("Update 1 link");
  await app.follow("See your links");
  await expect(app.rows).toHaveText([/Edited/, /1 click/]);
  await app.box("View").selectOption("Most clicked");
  await expect(app.rows).toHaveText([/1 click/, /Edited/]);

  await firn.api("DELETE", "links/a");
  await app.box("View").selectOption("Deleted");
  await expect(app.rows).toHaveText([/Deleted.*1 click/]);
  await page.getByLabel("Select all").check();
  await app.press("Restore");
  await expect(page.getByText("Restored 1 link.")).toBeVisible();
  expect((await firn.visit("a")).headers.get("location")).toBe("https://new.example/a");
});

test.describe("with a visitor from Egypt", () => {
  test.use({ extraHTTPHeaders: { "Accept-Language": "ar-EG" }, locale: "ar-EG" });

  test("a domain's brand is on its QR codes and its pages", async ({ app, page, firn }) => {
    app.provokes("422");
    await firn.shorten({ code: "poster", password: "sesame" });
    await app.signIn("domains");
    await page.getByRole("button", { name: /^Edit / }).click();
    for (const name of ["Brand", "Apps"]) await unfold(app.dialog, name);
    await app.box("Brand name").fill("Teal & Co");
    await pick(page, () => app.press("Upload a logo"));
    await isLoaded(app.dialog.getByRole("img", { name: "The logo" }));
    await app.box("File for Android").fill("[]");
    await app.expectAccessible();
    await app.press("Save", app.dialog);
    await expect(app.dialog).toBeHidden();
    expect((await firn.visit(".well-known/assetlinks.json")).status).toBe(200);

    await page.goto(`${firn.base}/app/history?code=poster`);
    await app.press("QR code");
    await unfold(app.dialog, "Colours and logo");
    await app.box("Colour").fill("#ffee00");
    await expect(app.dialog.getByRole("alert")).toContainText("contrast");
    await app.box("Colour").fill("#006060");
    await page.getByLabel("Logo in the middle").check();
    expect(await app.download(() => app.press("SVG"))).toMatch(/#006060.*<image/s);
    await app.expectAccessible();
    await page.keyboard.press("Escape");
    await app.follow("Links", page.locator("main"));
    await app.press("Export");
    await app.choose("QR codes of all links");
    expect(await app.download(() => app.press("Download the zip"))).toMatch(/^PK.*poster\.svg/s);

    await page.goto(`${firn.base}/poster`);
    await expect(page.locator("html[dir=rtl] header")).toHaveText("Teal & Co");
    await isLoaded(page.locator("header img"));
    await app.expectAccessible();
  });
});

test("the results have a map, the hours of the week, and one row for a site", async ({ app, page, firn }) => {
  await firn.shorten({ code: "a" });
  for (const [Country, host] of [
    ["BR", "l.facebook.com"],
    ["BR", "m.facebook.com"],
    ["SG", "example.org"],
  ])
    await firn.visit("a", { Country, Referer: `https://${host}/` });
  await app.signIn("analytics");
  await expect(app.panel("Sources").getByRole("listitem")).toHaveText([/Facebook2/, /example.org1/]);
  const shaded = app.panel("World map").locator(".heated");
  await expect(shaded).toHaveText(["Brazil: 2 clicks", "Singapore: 1 click"]);
  await expect(app.panel("Hours of the week")).toContainText(/Busiest: \w+day/);
  await app.expectAccessible();
  await shaded.last().click();
  await expect(app.figure("Clicks")).toHaveText("1");
  await page.goBack();
  await page.getByRole("link", { name: "Facebook" }).click();
  await expect(app.figure("Clicks")).toHaveText("2");
});
