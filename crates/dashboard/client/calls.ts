// Calls that a program with a generated client would make. They are compiled, and never run.

import createClient from "openapi-fetch";
import type { paths } from "./api";

const firn = createClient<paths>();

export async function calls(): Promise<unknown[]> {
  const rules = [{ url: "https://example.com/ios", when: { os: ["iOS" as const] } }];
  const link = await firn.POST("/api/v1/links", { body: { url: "https://example.com", rules } });
  await firn.PATCH("/api/v1/links/{code}", { params: { path: { code: "a" } }, body: { title: null } });
  await firn.POST("/api/v1/domains", { body: { name: "go.example.com" } });
  await firn.POST("/api/v1/keys", { body: { name: "reports" } });
  await firn.POST("/api/v1/bulk", { body: { operations: [{ action: "delete", code: "a" }] } });
  const ids = await firn.POST("/api/v1/ids");
  const clicks = await firn.GET("/api/v1/stats/clicks");
  const report = await firn.POST("/api/v1/import", { body: "url\nexample.com\n" });
  // @ts-expect-error A link needs a URL.
  await firn.POST("/api/v1/links", { body: {} });
  const created = report.data && "created" in report.data && report.data.created;
  return [link.data?.short_url, ids.data?.ids[0], clicks.data?.items[0].country, created];
}
