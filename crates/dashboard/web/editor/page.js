// The pages that make and edit a link.

import { href, linkHref } from "../address.js";
import { api, linkCreator, linkOf, linkPath, tagNames } from "../api.js";
import { askToDelete } from "../links/bulk.js";
import { backToLinks, linkHead } from "../links/head.js";
import { warnings } from "../links/parts.js";
import { go, guardLeaving, reload } from "../router.js";
import { may } from "../session.js";
import { button } from "../ui/buttons.js";
import { h } from "../ui/dom.js";
import { form, submit } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { pageHead } from "../ui/layout.js";
import { toast } from "../ui/toast.js";
import { codesSection } from "./codes.js";
import { linkFields, placement } from "./fields.js";
import { linkSaver } from "./saving.js";

/** @param {View} view */
export async function newPage({ query, signal }) {
  const create = linkCreator();
  const place = placement(query);
  const fields = linkFields(
    { url: query.get("url") ?? undefined, title: query.get("title") },
    await tagNames(signal),
    place,
  );
  let isSaved = false;
  guardLeaving(() => !isSaved && Object.keys(fields.changes()).length > 0);
  async function save() {
    fields.check();
    const link = await create({
      ...place.value(),
      ...fields.changes(["url", "title"].filter((name) => query.get(name))),
    });
    isSaved = true;
    confirmSaved(link, "The link is ready.");
    go(linkHref("analytics", link), { replace: true });
  }
  const actions = h(
    "div",
    "actions end save-bar",
    h("a", { class: "button", href: href("") }, "Cancel"),
    submit("Create link"),
  );
  return [backToLinks(), pageHead("New link"), form(save, fields.element, actions)];
}

/** @param {View} view */
export async function editPage(view) {
  const [link, tags] = await Promise.all([linkOf(view), tagNames(view.signal)]);
  const fields = linkFields(link, tags);
  fields.element.append(codesSection(link, () => Object.keys(fields.changes()).length > 0));
  if (!may.write() || link.deleted) {
    fields.element.disabled = true;
    return [linkHead(link, "edit"), fields.element];
  }
  const [path, params] = [linkPath(link.code), { domain: link.domain }];
  let isDeleted = false;
  guardLeaving(() => !isDeleted && Object.keys(fields.changes()).length > 0);

  const send = linkSaver(link, fields.changes);
  async function save() {
    fields.check();
    confirmSaved(await send(), "Saved.");
    if (!view.signal.aborted) reload();
  }
  /** @param {boolean} purge */
  async function remove(purge) {
    await api(path, { method: "DELETE", params: { ...params, purge }, headers: { "If-Match": link.etag } });
    isDeleted = true;
    toast("Deleted 1 link.");
    go(href(""), { replace: true });
  }
  const deleting = button([icon("trash"), "Delete"], () => askToDelete([link], remove), "danger apart");
  return [
    linkHead(link, "edit"),
    form(save, fields.element, h("div", "actions end save-bar", deleting, submit("Save changes"))),
  ];
}

/** The next page shows the warnings themselves. @param {Link} link @param {string} done */
function confirmSaved(link, done) {
  const isDoubtful = warnings(link).length > 0;
  toast(isDoubtful ? "The link is saved, but may not do what you meant. Read the warning." : done, isDoubtful);
}
