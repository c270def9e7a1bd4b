import { expect, test } from "./fixtures.js";

test("the form writes every field of a link", async ({ app, page, firn }) => {
  await app.signIn("new");
  for (const name of ["Campaign", "Rules", "Availability", "Password", "Redirect"])
    await page.locator("summary", { hasText: name }).click();
  const typed = {
    Source: "news letter",
    Destination: "https://example.com/a?x=%2F+y#top",
    Code: "full",
    Title: "Everything",
    Tags: "one, two",
    "Campaign name": "a&b",
    Starts: "2090-01-01T05:30",
    Expires: "2090-02-01T05:30",
    "Click limit": "7",
    Fallback: "example.com/later",
    Password: "sesame",
  };
  for (const [name, text] of Object.entries(typed)) await app.box(name).fill(text);
  await app.box("Status").selectOption("307");
  await page.getByLabel("Pass the query on").uncheck();
  await page.getByLabel("Pass the path on").check();
  await page.getByLabel("Disabled").check();

  await app.press("Add a rule");
  await app.box("Send to").fill("example.com/b");
  await app.box("Share (%)").fill("50");
  await app.press("Add a rule");
  const rule = page.getByRole("group", { name: "Rule 2" });
  await app.box("Send to", rule).fill("example.com/app");
  await app.box("Name in analytics", rule).fill("app");
  for (const condition of ["Device", "Operating system", "Country", "Language", "Query parameters", "From", "Until"]) {
    await app.press("Add a condition", rule);
    await app.choose(condition);
  }
  await app.box("Phone").check();
  await app.box("iOS").check();
  await app.box("Country").pressSequentially("austria,ch,");
  await app.box("Language").fill("German");
  await app.box("Query parameters").fill("src=a,b=c");
  await app.box("From").fill("2090-01-02T05:30");
  await app.box("Until").fill("2090-01-03T05:30");
  await app.press("Try this rule earlier", rule);
  await app.expectAccessible();
  await app.press("Create link");
  await expect(page.getByRole("heading", { level: 1 })).toContainText("/full");

  const campaign = "utm_source=news%20letter&utm_campaign=a%26b";
  const when = {
    device: ["mobile"],
    os: ["iOS"],
    country: ["AT", "CH"],
    language: ["de"],
    query: { src: "a,b=c" },
    from: expect.stringContaining("2090-01-02T00:00:00"),
    to: expect.stringContaining("2090-01-03T00:00:00"),
  };
  expect(await firn.api("GET", "links/full")).toMatchObject({
    url: "https://example.com/a?x=%2F+y&utm_source=news%20letter&utm_campaign=a%26b#top",
    title: "Everything",
    tags: ["one", "two"],
    starts_at: expect.stringContaining("2090-01-01T00:00:00"),
    expires_at: expect.stringContaining("2090-02-01T00:00:00"),
    max_clicks: 7,
    fallback_url: `https://example.com/later?${campaign}`,
    has_password: true,
    redirect_status: 307,
    forward_query: false,
    forward_path: true,
    disabled: true,
    rules: [
      { name: "app", url: `https://example.com/app?${campaign}`, when },
      { url: `https://example.com/b?${campaign}`, percent: 50 },
    ],
  });
});

test("an edit changes only what was touched, and not what someone else changed first", async ({ app, page, firn }) => {
  app.provokes("412");
  const rules = [
    { name: "late", url: "https://example.com/late", when: { from: "2090-01-01T00:00:07Z", query: { a: "" } } },
  ];
  const before = await firn.shorten({
    code: "kept",
    expires_at: "2090-01-01T00:00:59.5Z",
    password: "sesame",
    tags: ["a, b"],
    rules,
  });
  await app.signIn("edit?code=kept");
  await app.box("Title").fill("Mine");
  await app.box("Share (%)").fill("10");
  await app.press("Save changes");
  await expect(page.locator(".link-title")).toHaveText("Mine");
  const changed = {
    title: "Mine",
    rules: [{ ...before.rules[0], percent: 10 }],
    etag: expect.any(String),
    updated_at: expect.any(String),
  };
  expect(await firn.api("GET", "links/kept")).toEqual({ ...before, ...changed });

  await firn.api("PATCH", "links/kept", { title: "Theirs" });
  await app.box("Title").fill("Mine again");
  await app.press("Save changes");
  await expect(page.getByRole("alert")).toContainText("Someone changed this link");
  expect((await firn.api("GET", "links/kept")).title).toBe("Theirs");

  // The question about unsaved work is answered with no.
  page.once("dialog", (question) => question.dismiss());
  await app.follow("History");
  await expect(app.box("Title")).toHaveValue("Mine again");
});

test("an error stands beside its field, even in a folded section", async ({ app, page, firn }) => {
  app.provokes("409", "422");
  await firn.shorten({ code: "taken" });
  await app.signIn("new");
  async function expectError(name, words) {
    await app.press("Create link");
    await expect(app.box(name)).toHaveAccessibleErrorMessage(words);
    await expect(app.box(name)).toBeFocused();
  }
  await expectError("Destination", "Fill this in.");
  await app.box("Destination").fill("example.com");
  await app.box("Code").fill("taken");
  await expectError("Code", /taken/);
  await app.box("Code").fill("free");
  await app.box("Destination").fill("https://example.com/a https://example.com/b");
  await expectError("Destination", /several URLs/);
  await app.box("Destination").fill("example.com");
  await page.getByText("Availability", { exact: true }).click();
  await app.box("Starts").fill("2090-02-01T00:00");
  await app.box("Expires").fill("2090-01-01T00:00");
  await expectError("Expires", "This must be after the start.");
  await app.box("Expires").fill("");

  await page.getByText("Rules", { exact: true }).click();
  await app.press("Add a rule");
  await app.box("Send to").fill("example.com/x");
  await app.press("Add a condition");
  await app.choose("Country");
  await expectError("Country", "Choose something, or remove this condition.");
  await app.box("Country").fill("Atlantis");
  await page.getByText("Rules", { exact: true }).click();
  await expectError("Country", /ISO 3166/);
  await app.press("Remove the condition Country");
  await app.press("Add a condition");
  await app.choose("Query parameters");
  await app.box("Query parameters").pressSequentially("src=poster\nsrc=flyer\n");
  await expectError("Query parameters", /one value of src/);
});

test("shares are of all visitors, and a rule that gets none is marked", async ({ app, page, firn }) => {
  await firn.shorten({ code: "split", url: "https://example.com/old?utm_source=poster" });
  await app.signIn("edit?code=split");
  await app.box("Destination").fill("https://example.com/new");
  await page.getByText("Rules", { exact: true }).click();
  const rule = (n) => page.getByRole("group", { name: `Rule ${n}` });
  for (const n of [1, 2, 3]) {
    await app.press("Add a rule");
    await app.box("Send to", rule(n)).fill(`example.com/${n}`);
    await app.box("Share (%)", rule(n)).fill("50");
  }
  await expect(rule(2)).toContainText("It gets 50% of all visitors.");
  await expect(rule(3)).toContainText("This rule is never used");
  await app.press("Save changes");
  await expect(app.box("Share (%)", rule(3))).toHaveAccessibleErrorMessage(/leave only 0%/);
  await app.press("Remove this rule", rule(3));
  await expect(page.getByText("The main destination gets 0% of the visitors.")).toBeVisible();
  await app.press("Save changes");
  await expect(page.getByText("Saved.")).toBeVisible();
  expect(await firn.api("GET", "links/split")).toMatchObject({
    url: "https://example.com/new?utm_source=poster",
    rules: [
      { url: "https://example.com/1?utm_source=poster", percent: 50 },
      { url: "https://example.com/2?utm_source=poster", percent: 100 },
    ],
  });

  await page.reload();
  await expect(app.box("Share (%)", rule(2))).toHaveValue("50");
  await app.press("Remove this rule", rule(1));
  await app.press("Add a rule");
  await app.box("Send to", rule(2)).fill("example.com/3");
  await app.press("Save changes");
  await expect
    .poll(async () => (await firn.api("GET", "links/split")).rules)
    .toMatchObject([{ name: "rule-2", percent: 50 }, { name: "rule-3" }]);
});

test("a doubtful link is saved with its warning on the page", async ({ app, page, firn }) => {
  await firn.shorten({ code: "menu" });
  await app.signIn("new?code=Menu");
  await app.box("Destination").fill("example.com");
  await app.press("Create link");
  await expect(page.getByText("/menu is another link")).toBeVisible();
  await expect(page.getByText("may not do what you meant")).toBeVisible();
  await app.expectAccessible();
});

test("saving again after a lost answer says so, and a stale page deletes nothing", async ({ app, page, firn }) => {
  app.provokes("ERR_FAILED", "412");
  await firn.shorten({ code: "a" });
  await app.signIn("edit?code=a");
  await app.box("Title").fill("Mine");
  await page.route("**/api/v1/links/a?*", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await app.press("Save changes");
  await expect(page.getByRole("alert")).toContainText("Firn did not answer");
  await app.press("Save changes");
  await expect(page.locator(".link-title")).toHaveText("Mine");

  await firn.api("PATCH", "links/a", { title: "Theirs" });
  await app.press("Delete");
  await app.press("Delete", app.dialog);
  await expect(app.dialog.getByRole("alert")).toContainText("Someone changed this link");
  expect((await firn.api("GET", "links/a")).title).toBe("Theirs");
});
