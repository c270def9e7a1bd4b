import { csv, expect, test } from "./fixtures.js";

test("a dropped file is checked first, and its rejected rows can be saved", async ({ app, page, firn }) => {
  await firn.shorten({ code: "r0" });
  const good = Array.from({ length: 1500 }, (_, n) => `r${n},https://example.com/${n}\n`).join("");
  await app.signIn("import");
  await expect(page.getByText("Drop a file here")).toBeVisible();
  const dataTransfer = await page.evaluateHandle((text) => {
    const dropped = new DataTransfer();
    dropped.items.add(new File([text], "links.csv"));
    return dropped;
  }, `code,url\n${good}bad,ftp://example.com/\n`);
  await page.dispatchEvent("main", "drop", { dataTransfer });
  await expect(app.figure("New")).toHaveText("1,499");
  expect((await firn.api("GET", "links")).items).toHaveLength(1);

  await app.press("Import 1,499 links");
  await expect(app.figure("Imported")).toHaveText("1,499");
  const rows = (await app.download(() => app.press("Download as CSV"))).trim().split("\r\n");
  expect(rows).toEqual([
    "import_problem,code,url",
    expect.stringMatching(/^"line 2: .*",r0,https:\/\/example.com\/0$/),
    expect.stringMatching(/^"line 1502: .*",bad,ftp:\/\/example.com\/$/),
  ]);
  expect((await firn.api("GET", "links/r1499")).url).toBe("https://example.com/1499");
});

test("an ambiguous file asks its question beside the option that answers it", async ({ app, page, firn }) => {
  app.provokes("422");
  await app.signIn("import");
  await page.getByLabel("Drop a file here").setInputFiles(csv("code,url,created\nd,https://example.com/,03/04/2025\n"));
  await expect(app.box("Dates")).toHaveAccessibleErrorMessage(/03\/04\/2025.*the option “Dates”/);
  await app.box("Dates").selectOption("dmy");
  await expect(page.getByText(/read in Asia\/(Kolkata|Calcutta).* is 3 April 2025, 00:00/)).toBeVisible();
  await app.press("Import 1 link");
  await expect(app.figure("Imported")).toHaveText("1");
  expect((await firn.api("GET", "links/d")).created_at).toContain("2025-04-02T18:30");
});
