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
  await app.box("Language").fill("de");
  await app.box("Query parameters").fill("src=a,b=c");
  await app.box("From").fill("2090-01-02T05:30");
  await app.press("Try this rule earlier", rule);
  await app.expectAccessible();
  await app.press("Create link");
  await expect(page.getByRole("heading", { level: 1 })).toContainText("/full");

  const when = {
    device: ["mobile"],
    os: ["iOS"],
    country: ["AT", "CH"],
    language: ["de"],
    query: { src: "a,b=c" },
    from: expect.stringContaining("2090-01-02T00:00:00"),
  };
  expect(await firn.api("GET", "links/full")).toMatchObject({
    url: "https://example.com/a?x=%2F+y&utm_source=news%20letter&utm_campaign=a%26b#top",
    title: "Everything",
    tags: ["one", "two"],
    starts_at: expect.stringContaining("2090-01-01T00:00:00"),
    expires_at: expect.stringContaining("2090-02-01T00:00:00"),
    max_clicks: 7,
    fallback_url: "https://example.com/later",
    has_password: true,
    redirect_status: 307,
    forward_query: false,
    forward_path: true,
    disabled: true,
    rules: [
      { name: "app", url: "https://example.com/app", when },
      { url: "https://example.com/b", percent: 50 },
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

  await page.getByText("Rules", { exact: true }).click();
  await app.press("Add a rule");
  await app.box("Send to").fill("example.com/x");
  await app.press("Add a condition");
  await app.choose("Country");
  await app.box("Country").fill("Atlantis");
  await page.getByText("Rules", { exact: true }).click();
  await expectError("Country", /ISO 3166/);
});
