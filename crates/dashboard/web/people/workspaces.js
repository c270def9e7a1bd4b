// Choosing a workspace, making one, and moving a link to one.

import { api, linkPath, post } from "../api.js";
import { bare } from "../format.js";
import { hasWorkspaces, may, session, switchTo } from "../session.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { asOptions, field, input, select } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { menuButton } from "../ui/menu.js";
import { toast } from "../ui/toast.js";

export function workspaceSwitcher() {
  const current = session.me.workspace;
  const label = [icon("people"), h("span", "clip", current), icon("down")];
  /** @returns {import("../ui/menu.js").Item[]} */
  const items = () => [
    ...session.workspaces.map(({ name }) => ({
      label: name,
      icon: /** @type {const} */ ("people"),
      checked: name === current,
      run: () => switchTo(name),
    })),
    may.manageServer() && "divider",
    may.manageServer() && { label: "New workspace", icon: "plus", run: addWorkspace },
  ];
  return (
    hasWorkspaces() &&
    menuButton({ class: "button quiet switcher", "aria-label": `Workspace ${current}` }, label, items)
  );
}

export function addWorkspace() {
  const name = input("name", "", { required: true, placeholder: "sales" });
  ask(
    {
      title: "New workspace",
      verb: "Create",
      action: async () => switchTo((await post("workspaces", { name: name.value })).name, "members"),
    },
    h(
      "p",
      null,
      "A workspace keeps a team’s links, reports, keys and members apart from all others. It can still use the shared domains.",
    ),
    field("Name", name, "Letters, digits, hyphens and underscores. It cannot be changed or removed."),
  );
}

/** Those that the viewer may move a link to. */
export const destinations = () =>
  session.workspaces
    .filter(({ name, role }) => may.administer() && role === "admin" && name !== session.me.workspace)
    .map(({ name }) => name);

/** @param {Link} link @param {() => void} moved */
export function askToMove(link, moved) {
  const target = select("workspace", asOptions(destinations()), null, { "data-first": true });
  async function action() {
    const call = { method: "POST", params: { domain: link.domain }, json: { workspace: target.value } };
    await api(`${linkPath(link.code)}/move`, call);
    toast(`Moved to ${target.value}.`);
    moved();
  }
  ask(
    { title: `Move ${bare(link.short_url)}`, verb: "Move", action },
    field("To the workspace", target),
    h("p", "hint", "It keeps its code, history and statistics. Its clicks so far stay in this workspace’s totals."),
  );
}
