// Changing the rows that are selected. A row that fails stays selected, and the rest go on.

import { ApiError, api, tagNames } from "../api.js";
import { bare, count, number } from "../format.js";
import { button } from "../ui/buttons.js";
import { chips } from "../ui/chips.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { asOptions, checkbox, field, toggles } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/toast.js";
import { askForQrZip } from "./qr.js";

/** @typedef {import("./list.js").LinkList} LinkList */
/** @typedef {import("./row.js").LinkRow} LinkRow */

const OPERATIONS_A_CALL = 100;
/** Their IDs must fit into one address. */
const MOST_QR_CODES = 300;

/** @param {LinkList} list */
export function bulkBar(list) {
  const selected = () => list.rows.filter((row) => row.box.checked);
  const [all, label] = [h("input", { type: "checkbox" }), h("span")];
  let isSelecting = false;
  all.addEventListener("change", async () => {
    const wanted = all.checked;
    isSelecting = wanted && list.hasMore;
    if (isSelecting) {
      update();
      // It was unticked meanwhile, or the search changed.
      const stands = (await list.loadAll()) && isSelecting;
      isSelecting = false;
      if (!stands) return update();
    }
    for (const row of list.rows) row.box.checked = wanted;
    update();
  });
  const untag = button("Untag", () => removeTags(list, selected()), "small");
  const actions = h(
    "div",
    "actions",
    button([icon("tag"), "Tag"], () => addTags(list, selected()), "small"),
    untag,
    button("Enable", () => setDisabled(list, selected(), false), "small"),
    button("Disable", () => setDisabled(list, selected(), true), "small"),
    button([icon("qr"), "QR codes"], () => zipRows(selected()), "small"),
    button([icon("trash"), "Delete"], () => deleteRows(list, selected()), "small danger"),
  );
  const forDeleted = h(
    "div",
    "actions",
    button("Restore", () => restoreRows(list, selected()), "small"),
    button([icon("trash"), "Purge"], () => purgeRows(list, selected()), "small danger"),
  );
  const element = h("div", { class: "bulk", hidden: true }, h("label", "choice", all, label), actions, forDeleted);

  function update() {
    const rows = selected();
    all.checked = isSelecting || (rows.length > 0 && rows.length === list.rows.length);
    all.indeterminate = rows.length > 0 && !all.checked;
    const rest = all.checked && list.hasMore ? ", and more match that are not" : "";
    label.textContent = isSelecting
      ? "Selecting…"
      : rows.length
        ? `${number(rows.length)} selected${rest}`
        : "Select all";
    element.hidden = !list.rows.length;
    element.classList.toggle("active", rows.length > 0);
    const hasDeleted = rows.some((row) => row.link.deleted);
    actions.hidden = isSelecting || !rows.length || hasDeleted;
    forDeleted.hidden = isSelecting || !hasDeleted;
    untag.hidden = !rows.some((row) => row.link.tags.length);
  }
  return { element, update };
}

/** @param {LinkList} list @param {LinkRow[]} rows @param {boolean} disabled */
export const setDisabled = (list, rows, disabled) =>
  perform(list, rows, disabled ? "Disabled" : "Enabled", () => ({ action: "edit", link: { disabled } }));

/** @param {LinkList} list @param {LinkRow[]} rows */
export const deleteRows = (list, rows) =>
  askToDelete(
    rows.map((row) => row.link),
    (purge) => perform(list, rows, "Deleted", (link) => ({ action: "delete", purge, if_match: link.etag })),
  );

/** @param {LinkList} list @param {LinkRow[]} rows */
export const restoreRows = (list, rows) => perform(list, rows, "Restored", () => ({ action: "restore" }));

/** @param {LinkList} list @param {LinkRow[]} rows */
export function purgeRows(list, rows) {
  const deleted = rows.filter((row) => row.link.deleted);
  const action = () =>
    perform(list, deleted, "Purged", (link) => ({ action: "delete", purge: true, if_match: link.etag }));
  ask(
    { title: `Purge ${count(deleted.length, "link")}?`, verb: "Purge", danger: true, action },
    h(
      "p",
      null,
      "This erases clicks and history, and cannot be undone. A printed link could then be given to someone else.",
    ),
  );
}

/** @param {LinkRow[]} rows */
function zipRows(rows) {
  if (rows.length > MOST_QR_CODES)
    throw new Error(`For more than ${MOST_QR_CODES} QR codes, tag the links, choose that tag, and use Export.`);
  const links = rows.map((row) => row.link);
  askForQrZip(
    `QR codes of ${count(links.length, "link")}`,
    { ids: links.map(({ id }) => id).join(",") },
    links.map(({ domain }) => domain),
  );
}

/** @param {Link[]} links @param {(purge: boolean) => Promise<unknown>} remove */
export function askToDelete(links, remove) {
  const purge = checkbox(
    "purge",
    "Also erase clicks and history, and free the code",
    false,
    "This cannot be undone. A printed link could then be given to someone else.",
  );
  const what = links.length === 1 ? bare(links[0].short_url) : count(links.length, "link");
  ask(
    { title: `Delete ${what}?`, verb: "Delete", danger: true, action: () => remove(purge.control.checked) },
    h("p", null, "Visitors will be told that the link is gone. You can restore it from the view “Deleted”."),
    purge.element,
  );
}

/** @param {LinkList} list @param {LinkRow[]} rows */
async function addTags(list, rows) {
  const tags = chips("tags", [], { suggestions: await tagNames(), placeholder: "Type a tag" });
  const action = () => retag(list, rows, "Tagged", tags.value(), (own, chosen) => [...own, ...chosen]);
  ask({ title: `Tag ${count(rows.length, "link")}`, verb: "Add tags", action }, field("Tags", tags.element));
}

/** @param {LinkList} list @param {LinkRow[]} rows */
function removeTags(list, rows) {
  const carried = [...new Set(rows.flatMap((row) => row.link.tags))].sort();
  const tags = toggles("tags", "Tags to take off", asOptions(carried), []);
  const action = () =>
    retag(list, rows, "Untagged", tags.value(), (own, chosen) => own.filter((tag) => !chosen.includes(tag)));
  ask({ title: `Untag ${count(rows.length, "link")}`, verb: "Take off", action }, tags.element);
}

/** The whole list of tags is written, so it must not replace one that someone changed meanwhile.
 * @param {LinkList} list @param {LinkRow[]} rows @param {string} done @param {string[]} chosen
 * @param {(own: string[], chosen: string[]) => string[]} change */
async function retag(list, rows, done, chosen, change) {
  if (!chosen.length) throw ApiError.inField("tags", "Choose at least one tag.");
  await perform(list, rows, done, (link) => ({
    action: "edit",
    link: { tags: change(link.tags, chosen) },
    if_match: link.etag,
  }));
}

/** @param {LinkList} list @param {LinkRow[]} rows @param {string} done @param {(link: Link) => object} operation */
async function perform(list, rows, done, operation) {
  /** @type {LinkRow[]} */
  const removed = [];
  /** @type {string[]} */
  const failures = [];
  try {
    for (let start = 0; start < rows.length; start += OPERATIONS_A_CALL) {
      const some = rows.slice(start, start + OPERATIONS_A_CALL);
      const operations = some.map(({ link }) => ({ code: link.code, domain: link.domain, ...operation(link) }));
      /** @type {{ results: { link?: Link, error?: Problem }[] }} */
      const { results } = await api("bulk", { method: "POST", json: { operations } });
      for (const [n, { link, error }] of results.entries()) {
        if (error) failures.push(`${some[n].link.code}: ${new ApiError(error).message}`);
        else if (link) some[n].show(link);
        else removed.push(some[n]);
        if (!error) some[n].box.checked = false;
      }
    }
  } finally {
    list.edited(removed);
  }
  const summary = `${done} ${count(rows.length - failures.length, "link")}.`;
  toast(
    failures.length ? `${summary} ${number(failures.length)} failed. ${failures[0]}` : summary,
    failures.length > 0,
  );
}
