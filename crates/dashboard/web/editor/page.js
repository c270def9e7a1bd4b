// The pages that make and edit a link.

import { href, linkHref } from "../address.js";
import { ApiError, api, linkCreator, linkOf, linkPath, tagNames } from "../api.js";
import { askToDelete } from "../links/bulk.js";
import { backToLinks, linkHead } from "../links/head.js";
import { go, guardLeaving, reload } from "../router.js";
import { may } from "../session.js";
import { button } from "../ui/buttons.js";
import { h } from "../ui/dom.js";
import { form, submit } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { pageHead } from "../ui/layout.js";
import { toast } from "../ui/toast.js";
import { linkFields, placement } from "./fields.js";

/** @param {View} view */
export async function newPage({ query, signal }) {
  const create = linkCreator();
  const place = placement(query);
  const fields = linkFields({}, await tagNames(signal), place.element);
  let isSaved = false;
  guardLeaving(() => !isSaved && Object.keys(fields.changes()).length > 0);
  async function save() {
    const link = await create({ ...place.value(), ...fields.changes() });
    isSaved = true;
    toast("The link is ready.");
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
  if (!may.write()) {
    fields.element.disabled = true;
    return [linkHead(link, "edit"), fields.element];
  }
  const [path, params] = [linkPath(link.code), { domain: link.domain }];
  let isDeleted = false;
  guardLeaving(() => !isDeleted && Object.keys(fields.changes()).length > 0);

  async function save() {
    await api(path, { method: "PATCH", params, json: fields.changes(), headers: { "If-Match": link.etag } }).catch(
      (error) => {
        if (!(error instanceof ApiError && error.status === 412)) throw error;
        throw new Error(
          "Someone changed this link after you opened it, so nothing was saved. Reload the page to see their change.",
        );
      },
    );
    toast("Saved.");
    if (!view.signal.aborted) reload();
  }
  /** @param {boolean} purge */
  async function remove(purge) {
    await api(path, { method: "DELETE", params: { ...params, purge } });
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
