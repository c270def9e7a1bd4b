// What the settings pages share.

import { href } from "../address.js";
import { api } from "../api.js";
import { reload } from "../router.js";
import { may } from "../session.js";
import { button, copyButton, iconButton } from "../ui/buttons.js";
import { ask, dialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { pageHead, pageTabs } from "../ui/layout.js";
import { notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";

/** What to say after a change. @typedef {string | (() => Promise<string>)} Done */

/** @param {string} current @param {string} about @param {Child} action @param {Child} content */
export function settingsFrame(current, about, action, content) {
  /** @param {string} page @param {string} label @returns {[string, string, boolean]} */
  const tab = (page, label) => [href(page), label, page === current];
  const isAdmin = may.administer();
  return [
    pageHead("Settings"),
    pageTabs("Settings", [
      tab("domains", "Domains"),
      tab("tags", "Tags"),
      isAdmin && tab("members", "Members"),
      isAdmin && tab("keys", "API keys"),
      may.write() && tab("apps", "Apps"),
      isAdmin && tab("webhooks", "Webhooks"),
      isAdmin && tab("conversions", "Conversions"),
      may.share() && tab("shares", "Shared reports"),
      may.manageServer() && tab("blocked", "Blocked hosts"),
      isAdmin && tab("audit", "Audit log"),
    ]),
    h("div", "card", h("div", "card-head", h("p", "hint", about), action), content),
  ];
}

/** @param {string} label @param {() => void} action */
export const addButton = (label, action) => button([icon("plus"), label], action, "primary");

/** Makes a change, says so, and shows the page anew.
 * @param {Done} done @param {string} method @param {string} path @param {object} [json] */
export async function change(done, method, path, json) {
  const answer = await api(path, { method, json, long: method === "DELETE" });
  toast(typeof done === "string" ? done : await done());
  reload();
  return answer;
}

/** A button that asks, and then deletes `path`.
 * @param {{ verb: string, name: string, path: string, done: Done, warning: string }} removal */
export const removeButton = ({ verb, name, path, done, warning }) =>
  iconButton("trash", `${verb} ${name}`, () =>
    ask(
      { title: `${verb} ${name}?`, verb, danger: true, action: () => change(done, "DELETE", path) },
      h("p", null, warning),
    ),
  );

/** For what is shown only once. @param {string} title @param {string} secret @param {string} warning */
export function showSecret(title, secret, warning) {
  const copy = copyButton(secret, title, "primary");
  // So Enter copies it, and does not close the dialog on it.
  copy.dataset.first = "";
  const content = h("div", "stack", h("div", "secret", h("code", null, secret), copy), notice(warning, "warn"));
  // After the dialog that asked has closed, which would otherwise take the focus back.
  setTimeout(() => dialog(title, content));
}
