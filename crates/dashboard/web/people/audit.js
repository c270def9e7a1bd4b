// The audit log. Its filters are in the address, so a view can be shared.

import { href } from "../address.js";
import { api } from "../api.js";
import { download } from "../files.js";
import { dateTime } from "../format.js";
import { go } from "../router.js";
import { settingsFrame } from "../settings/frame.js";
import { button } from "../ui/buttons.js";
import { fill, h } from "../ui/dom.js";
import { field, form, input, select, submit, timeInput } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { table } from "../ui/layout.js";
import { menuButton } from "../ui/menu.js";
import { empty } from "../ui/states.js";

/** @type {[string, string][]} */
const KINDS = [
  ["", "Everything"],
  ["link", "Links"],
  ["link.restored", "Restored links"],
  ["link.purged", "Purged links"],
  ["session", "Sign-ins"],
  ["member", "Members"],
  ["account", "Accounts"],
  ["key", "Keys"],
  ["domain", "Domains"],
  ["webhook", "Webhooks"],
  ["share", "Shared reports"],
];
const PAGE = 100;

/** @param {View} view */
export async function auditPage({ query, signal }) {
  const filter = Object.fromEntries(["action", "by", "subject", "from", "to"].map((name) => [name, query.get(name)]));
  /** @type {AuditEntry[]} */
  const entries = [];
  const list = h("div");
  /** @param {string | null} cursor */
  async function load(cursor) {
    const before = entries.length;
    // A page can be empty and still have a cursor.
    do {
      /** @type {Page<AuditEntry>} */
      const page = await api("audit", { params: { ...filter, cursor, limit: PAGE }, signal });
      entries.push(...page.items);
      cursor = page.next_cursor;
    } while (cursor && entries.length === before);
    const older = button("Show older entries", () => {
      older.disabled = true;
      return load(cursor).finally(() => (older.disabled = false));
    });
    fill(
      list,
      entries.length
        ? table(["When", "Who", "What", "Subject", "Details"], entries.map(cells))
        : empty("clock", "No entries", "Sign-ins and changes appear here."),
      cursor && h("div", "card-head", older),
    );
  }
  await load(null);
  /** @param {string} format @param {string} label @returns {import("../ui/menu.js").Item} */
  const exporting = (format, label) => ({
    label,
    icon: "file",
    run: () => download(`audit.${format}`, "audit", { ...filter, format }),
  });
  const exports = menuButton({ class: "button" }, [icon("download"), "Export"], () => [
    exporting("csv", "CSV"),
    exporting("jsonl", "JSON Lines"),
  ]);
  return settingsFrame("audit", "Who signed in, and who changed what. Nobody can edit it.", exports, [
    filters(filter),
    list,
  ]);
}

/** @param {Record<string, string | null>} filter */
function filters(filter) {
  const [action, by, subject] = [
    select("action", KINDS, filter.action),
    input("by", filter.by),
    input("subject", filter.subject),
  ];
  const [from, to] = [timeInput("from", filter.from), timeInput("to", filter.to)];
  const element = form(
    async () =>
      go(
        href("audit", {
          action: action.value,
          by: by.value,
          subject: subject.value,
          from: from.value(),
          to: to.value(),
        }),
      ),
    field("Show", action),
    field("By e-mail or key", by),
    field("Subject", subject),
    field("From", from.element),
    field("Before", to.element),
    submit("Filter"),
  );
  element.className = "audit-filters";
  return element;
}

/** @param {AuditEntry} entry */
function cells({ at, by, by_kind, action, subject, details }) {
  const what = action.replaceAll(/[._]/g, " ");
  const shown = Object.entries(details).filter(
    ([name, value]) => !["id", "codes"].includes(name) && String(value ?? ""),
  );
  return [
    h("time", { datetime: at }, dateTime(at)),
    h("div", "line wraps", by, by_kind === "key" && h("span", "badge", "Key")),
    what[0].toUpperCase() + what.slice(1),
    subject,
    h(
      "span",
      "hint",
      shown.map(([name, value]) => `${name.replaceAll("_", " ")}: ${[value].flat().join(", ")}`).join(" · "),
    ),
  ];
}
