// Single sign-on against a real OpenID Connect provider, which gives the e-mail address and the groups only by UserInfo.

import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";
import { test as base, expect } from "./fixtures.js";

/** It has characters that must be escaped on their way to the provider. */
const SECRET = "a secret: 100% + more";

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from its first parameter
  provider: async ({}, use) => {
    const server = createServer().listen(0, "127.0.0.1");
    await once(server, "listening");
    const [origin, groups] = [`http://127.0.0.1:${server.address().port}`, {}];
    const register = (firn) => {
      const provider = new Provider(origin, {
        clients: [{ client_id: "firn", client_secret: SECRET, redirect_uris: [`${firn}/api/v1/oidc/callback`] }],
        claims: { email: ["email"], groups: ["groups"] },
        pkce: { required: () => true },
        findAccount: (_, sub) => ({
          accountId: sub,
          claims: () => ({ sub, email: `${sub}@example.com`, groups: groups[sub] }),
        }),
      });
      // Its pages would fetch a font from another host.
      provider.use(async (context, next) => {
        await next();
        if (typeof context.body === "string") context.body = context.body.replaceAll(/@import url\(.*?\);/g, "");
      });
      server.on("request", provider.callback());
    };
    const flags = [
      `--oidc-issuer=${origin}`,
      "--oidc-client-id=firn",
      `--oidc-client-secret=${SECRET}`,
      "--oidc-scopes=email,groups",
    ];
    await use({
      origin,
      groups,
      register,
      flags: [...flags, "--oidc-role=leads=sales:admin,staff=sales:viewer", "--no-passwords"],
    });
    server.close();
    server.closeAllConnections();
  },
});

async function signOn(page, start, login) {
  await page.context().clearCookies();
  await page.goto(start);
  await expect(page.getByLabel("Password", { exact: true })).toHaveCount(0);
  await page.getByRole("link", { name: "single sign-on" }).click();
  await page.locator("[name=login]").fill(login);
  await page.locator("[name=password]").fill("any");
  await page.getByRole("button", { name: "Sign-in" }).click();
  await page.getByRole("button", { name: "Continue" }).click();
}

test("groups decide the role at each sign-in, and an invitation admits someone who has none", async ({
  app,
  page,
  firn,
  provider,
}) => {
  app.provokes("404");
  const start = `${firn.base}/app/`;
  provider.groups.lead = ["leads"];
  await signOn(page, start, "lead");
  await expect(page.getByRole("button", { name: "Signed in as lead@example.com" })).toBeVisible();
  await page.goto(`${start}members`);
  await expect(page.getByRole("row", { name: "lead@example.com" })).toContainText("AdminSingle sign-on");
  await app.press("Invite someone");
  await app.box("E-mail").fill("guest@example.com");
  await app.press("Invite");
  const invitation = await app.dialog.getByRole("code").textContent();

  await signOn(page, start, "guest");
  await expect(page.getByRole("alert")).toContainText("Ask an admin for an invitation");
  await app.expectAccessible();
  await signOn(page, invitation, "guest");
  await expect(app.box("Long URL")).toBeVisible();

  provider.groups.lead = ["staff"];
  await signOn(page, start, "lead");
  await expect(page.getByText("They appear here once someone makes them")).toBeVisible();
});
