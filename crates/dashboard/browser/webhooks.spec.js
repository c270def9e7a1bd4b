import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, test } from "./fixtures.js";

test("a webhook is added, tested, seen to fail, sent again and turned off", async ({ app, page, firn }) => {
  const [bodies, answer] = [[], { status: 200 }];
  const receiver = createServer(async (request, response) => {
    bodies.push(JSON.parse(await text(request)));
    response.writeHead(answer.status).end("<b>hello</b>");
  }).listen(0, "127.0.0.1");
  await once(receiver.unref(), "listening");
  const url = `http://127.0.0.1:${receiver.address().port}/hook`;

  await app.signIn("webhooks");
  await app.press("Add a webhook");
  await app.box("Address").fill(url.replace("127.0.0.1", "127.0.0.2"));
  app.provokes("422");
  await app.press("Add", app.dialog);
  await expect(app.dialog.getByRole("alert")).toContainText("not a public address");
  await app.box("Address").fill(url);
  await app.expectAccessible();
  await app.press("Add", app.dialog);
  await expect(app.dialog.getByText(/^whsec_/)).toBeVisible();
  await page.keyboard.press("Escape");
  await app.expectAccessible();
  await app.follow(url);
  await app.press("Send a test");
  await expect(page.getByText("It arrived.")).toBeVisible();
  expect(bodies).toMatchObject([{ type: "link.created", test: true }]);

  answer.status = 503;
  await firn.shorten({ code: "spring" });
  await expect(async () => {
    await page.reload();
    await expect(page.getByText("The last attempt failed: it answered 503")).toBeVisible({ timeout: 2000 });
    await expect(page.getByRole("row", { name: "503" }).first()).toBeVisible({ timeout: 100 });
  }).toPass();
  await app.expectAccessible();
  await app.press("Turn off");
  await expect(page.getByText("It is off: admin turned it off")).toBeVisible();
  answer.status = 200;
  await app.press("Show", page.getByRole("row", { name: "503" }).first());
  await expect(app.dialog).toContainText('"code": "spring"');
  await expect(app.dialog).toContainText("<b>hello</b>");
  await app.expectAccessible();
  await app.press("Send again");
  await expect(page.getByText("It arrived.")).toBeVisible();
  expect(bodies.at(-1).data.code).toBe("spring");
});

test("clicks appear as they come", async ({ app, page, firn }) => {
  await firn.shorten({ code: "spring" });
  await app.signIn("analytics");
  await app.press("Share, compare or follow");
  await app.choose("Live clicks");
  await expect(page.getByText("No clicks yet")).toBeVisible();
  for (const Country of ["DE", "JP"]) await firn.visit("spring", { Country });
  await expect(page.getByRole("row", { name: "/spring" })).toHaveText([/Japan/, /Germany/]);
  await app.expectAccessible();
});
