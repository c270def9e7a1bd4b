import { expect, test } from "./fixtures.js";

async function campaign(firn) {
  await firn.shorten({ code: "spring", tags: ["client"] });
  await firn.shorten({ code: "autumn" });
  for (const Country of ["DE", "DE", "JP"]) await firn.visit("spring", { Country });
  await firn.visit("autumn", { Country: "FR" });
}

test("a shared report asks for its password, stays live, prints, and ends", async ({ app, page, firn }) => {
  await campaign(firn);
  await app.signIn("analytics?tag=client");
  await app.press("Share, compare or follow");
  await app.choose("Share this report");
  await app.box("Password").fill("open sesame");
  await app.expectAccessible();
  await app.press("Share", app.dialog);
  const address = await app.dialog.getByText("#token=").textContent();
  await page.keyboard.press("Escape");
  await page.goto(`${firn.base}/app/shares`);
  await expect(page.getByRole("row", { name: "client" })).toContainText("Yes");
  await app.expectAccessible();

  await page.evaluate(() => sessionStorage.clear());
  app.provokes("401");
  await page.goto(address);
  await app.box("Password").fill("wrong");
  await app.press("Open the report");
  await expect(page.getByRole("alert")).toContainText("wrong");
  await app.box("Password").fill("open sesame");
  await app.press("Open the report");
  await expect(app.figure("Clicks")).toHaveText("3");
  await expect(app.panel("Country")).toContainText("Germany");
  await expect(page.getByRole("link")).toHaveCount(0);
  await app.expectAccessible();
  await app.box("Range").selectOption("7d");
  await page.reload();
  await expect(app.box("Range")).toHaveValue("7d");
  await expect(app.figure("Clicks")).toHaveText("3");
  await firn.visit("spring");
  await expect(app.figure("Clicks")).toHaveText("4");

  expect((await page.pdf({ format: "A4" })).toString("latin1").match(/\/Type \/Page\b/g)).toHaveLength(1);
  await page.emulateMedia({ media: "print" });
  await expect(page.getByRole("button", { name: "Print" })).toBeHidden();
  await page.emulateMedia({ media: null });

  await firn.api("DELETE", `shares/${(await firn.api("GET", "shares")).items[0].id}`);
  await expect(page.getByText("This report is no longer shared.")).toBeVisible();
});

test("a tag and a link are compared side by side", async ({ app, page, firn }) => {
  await campaign(firn);
  await app.signIn("analytics?tag=client");
  await expect(app.figure("Clicks")).toHaveText("3");
  await app.press("Share, compare or follow");
  await app.choose("Compare with another");
  await app.box("Second").fill(`${firn.base}/autumn`);
  await app.press("Compare");
  await expect(page.getByRole("row", { name: "Clicks" }).getByRole("cell")).toHaveText(["Clicks", "3", "1"]);
  await expect(app.panel("Country of B: /autumn")).toContainText("France");
  await page.getByRole("slider").press("End");
  await expect(page.getByRole("slider")).toHaveAttribute("aria-valuetext", /3 clicks, and 1 for \/autumn/);
  await app.expectAccessible();
  app.provokes("404");
  await app.box("Second").fill("winter");
  await app.press("Compare");
  await expect(page.getByRole("alert")).toContainText("has the code winter");
});
