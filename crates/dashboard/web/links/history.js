// Who changed what, and when.

import { api, linkOf, linkPath } from "../api.js";
import { dateTime } from "../format.js";
import { button } from "../ui/buttons.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { linkHead } from "./head.js";

/** @type {Record<string, string>} */
const FIELDS = {
  url: "Destination",
  title: "Title",
  tags: "Tags",
  disabled: "Disabled",
  starts_at: "Starts",
  expires_at: "Expires",
  max_clicks: "Click limit",
  fallback_url: "Fallback",
  redirect_status: "Redirect",
  forward_query: "Passes the query on",
  forward_path: "Passes the path on",
  track_conversions: "Tracks conversions",
  password: "Password",
  rules: "Rules",
  note: "Note",
  template: "Template",
  confirm: "Asks to confirm",
  preview_title: "Preview title",
  preview_description: "Preview text",
  preview_image: "Preview picture",
  code: "Code",
  aliases: "Other codes",
  dead_destinations: "Dead destinations",
  imported_clicks: "Imported clicks",
  workspace: "Workspace",
  owner: "Owner",
};

/** @type {Record<string, string>} */
const ACTIONS = { created: "Created", edited: "Edited", deleted: "Deleted", restored: "Restored" };

/** @param {View} view */
export async function historyPage(view) {
  const link = await linkOf(view);
  const [list, more] = [h("ol", "timeline"), h("div", "actions")];
  /** @param {string | null} cursor */
  async function load(cursor) {
    fill(more);
    try {
      /** @type {Page<LinkEvent>} */
      const page = await api(`${linkPath(link.code)}/history`, {
        params: { domain: link.domain, cursor },
        signal: view.signal,
      });
      list.append(...page.items.map(entry));
      cursor = page.next_cursor;
    } finally {
      fill(more, cursor && button("Show older changes", () => load(cursor)));
    }
  }
  await load(null);
  return [linkHead(link, "history"), h("div", "card padded", list, more)];
}

/** @param {LinkEvent} event */
const entry = ({ action, by, at, changes }) =>
  h(
    "li",
    null,
    h("p", null, h("strong", null, ACTIONS[action]), by && ` by ${by}`, h("time", { datetime: at }, dateTime(at))),
    changeList(changes),
  );

/** @param {Record<string, any>[]} changes */
export function changeList(changes) {
  const rows = changes.map(({ field, from, to }) => [
    h(
      "dt",
      null,
      FIELDS[field] ??
        field.replace(
          /^rules\[(\d+)\]\.url$/,
          (/** @type {string} */ _, /** @type {string} */ n) => `Rule ${Number(n) + 1}`,
        ),
    ),
    field === "password"
      ? h("dd", null, to ? (from ? "Changed" : "Set") : "Removed")
      : h("dd", null, h("del", null, shown(field, from)), icon("arrow"), h("ins", null, shown(field, to))),
  ]);
  return rows.length > 0 && h("dl", null, rows);
}

/** @param {string} field @param {any} value */
function shown(field, value) {
  if (value === null || value.length === 0) return "None";
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (field === "rules") return value.map(describeRule).join("\n");
  if (Array.isArray(value)) return value.join(", ");
  return field.endsWith("_at") ? dateTime(value) : String(value);
}

/** @param {Rule} rule */
function describeRule({ name, url, when, percent }) {
  const conditions = Object.entries(when ?? {}).map(([kind, value]) => {
    if (typeof value === "string") return `${kind} ${dateTime(value)}`;
    return Array.isArray(value) ? value.join(" or ") : decodeURIComponent(String(new URLSearchParams(value ?? {})));
  });
  if (percent !== undefined) conditions.push(`${percent}% of those left`);
  return `${name} (${conditions.join(", ") || "everyone"}): ${url}`;
}
