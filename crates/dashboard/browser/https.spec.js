// The server, its authority and its DNS are set up by the Rust test that runs this file.

import { expect, test } from "./fixtures.js";

test.skip(!process.env.FIRN_TEST_DNS, "it needs Pebble: run `cargo xtask test`");
test.use({ ignoreHTTPSErrors: true });

test("a domain's screen names the DNS record, says what failed, and follows the next try", async ({ app, page }) => {
  const name = "late.example.test";
  const dns = (action) =>
    fetch(`${process.env.FIRN_TEST_DNS}/${action}`, {
      method: "POST",
      body: JSON.stringify({ host: name, addresses: ["127.0.0.99"] }),
    });
  await dns("add-a");
  await app.signIn("domains");
  expect(await page.evaluate(() => performance.getEntriesByType("navigation")[0].nextHopProtocol)).toBe("h2");
  await app.press("Add a domain");
  await expect(app.dialog).toContainText("a CNAME record that points to go.example.test");
  await app.box("Domain", app.dialog).fill(name);
  await page.keyboard.press("Enter");
  const row = page.getByRole("row", { name });
  await expect(row).toContainText(`could not reach port 80 of ${name}`);
  await expect(row).toContainText(`Give ${name} a CNAME record`);
  await app.expectAccessible();
  await page.setViewportSize({ width: 375, height: 800 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);

  await dns("clear-a");
  await app.press("Try again", row);
  await expect(row).toContainText("Valid");
});
