// Members and invitations.

import { href } from "../address.js";
import { everyItem, post } from "../api.js";
import { ago, date } from "../format.js";
import { go } from "../router.js";
import { hasWorkspaces, may, session } from "../session.js";
import { addButton, change, removeButton, settingsFrame, showSecret } from "../settings/frame.js";
import { button } from "../ui/buttons.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { checkbox, field, input, select } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { table } from "../ui/layout.js";
import { menuButton } from "../ui/menu.js";
import { empty } from "../ui/states.js";
import { askToRemove, labelOf } from "./offboarding.js";
import { addWorkspace } from "./workspaces.js";

/** @type {[Role, string][]} */
const ROLES = [
  ["viewer", "Viewer: reads links and reports"],
  ["author", "Author: makes links, and sees only their own"],
  ["editor", "Editor: changes any link, and imports"],
  ["admin", "Admin: also manages members, keys and domains"],
];

/** @param {Role} role */
const nameOf = (role) => role[0].toUpperCase() + role.slice(1);

/** @param {View} view */
export async function membersPage({ signal }) {
  /** @type {[Member[], Invitation[]]} */
  const [members, invitations] = await Promise.all([everyItem("members", signal), everyItem("invitations", signal)]);
  const another = may.manageServer() && !hasWorkspaces() && button("Add a separate team", addWorkspace);
  return settingsFrame(
    "members",
    "Each person signs in as themselves, so you can see who did what.",
    h("div", "actions", another, addButton("Invite someone", invite)),
    [
      members.length
        ? table(
            ["Person", "Role", "Signs in with", "Last signed in", ""],
            members.map((member) => cells(member, members)),
          )
        : empty("people", "No members yet", "Invite someone, and pass the link on to them."),
      invitations.length > 0 && table(["Invited", "As", "By", "Until", ""], invitations.map(invitationCells)),
    ],
  );
}

/** @param {Member} member @param {Member[]} members */
function cells(member, members) {
  const { id, name, email, role, single_sign_on, has_totp, signed_in_at } = member;
  const isOwn = id === session.me.id;
  return [
    h(
      "div",
      null,
      h("div", "line wraps", h("strong", null, name), isOwn && h("span", "badge info", "You")),
      h("div", "hint", email),
    ),
    nameOf(role),
    single_sign_on ? "Single sign-on" : has_totp ? "Password and code" : "Password",
    signed_in_at ? ago(signed_in_at) : "Never",
    menuButton({ class: "icon-button", "aria-label": `Actions for ${labelOf(member)}` }, icon("more"), () => [
      { label: "Their links", icon: "link", run: () => go(href("", { created_by: id })) },
      { label: "Change role", icon: "edit", run: () => changeRole(member) },
      !single_sign_on && session.ways.passwords && { label: "Reset password", icon: "key", run: () => reset(member) },
      "divider",
      { label: "Remove", icon: "trash", danger: true, run: () => askToRemove(member, members) },
    ]),
  ];
}

/** @param {Invitation} invitation */
const invitationCells = ({ id, email, role, invited_by, expires_at }) => [
  email,
  nameOf(role),
  invited_by,
  date(expires_at),
  removeButton({
    verb: "Withdraw",
    name: email,
    path: `invitations/${id}`,
    done: "The invitation is withdrawn.",
    warning: "Its link stops working.",
  }),
];

function invite() {
  const [email, role] = [input("email", "", { inputmode: "email", required: true }), select("role", ROLES, "editor")];
  async function action() {
    const { url } = await change("The invitation is made.", "POST", "invitations", {
      email: email.value,
      role: role.value,
    });
    showSecret(
      "Their invitation",
      url,
      "Firn sends no mail, so pass this link on. Whoever opens it can join, once, within 7 days.",
    );
  }
  ask({ title: "Invite someone", verb: "Invite", action }, field("E-mail", email), field("Role", role));
}

/** @param {Member} member */
function changeRole(member) {
  const role = select("role", ROLES, member.role, { "data-first": true });
  async function action() {
    await change("The role is changed.", "PATCH", `members/${member.id}`, { role: role.value });
    if (member.id === session.me.id) location.reload();
  }
  ask(
    { title: `Role of ${labelOf(member)}`, verb: "Save", action },
    field("Role", role, member.role === "admin" && "With a lower role, the keys that they made can do less too."),
  );
}

/** @param {Member} member */
function reset(member) {
  const totp = checkbox(
    "remove_totp",
    "Also stop asking for a code",
    false,
    "If they have lost their app and their recovery codes.",
  );
  async function action() {
    const { url } = await post(`members/${member.id}/reset`, { remove_totp: totp.control.checked });
    showSecret("Their reset link", url, "Pass it on. Whoever opens it can set the password, once, within a day.");
  }
  ask(
    { title: `Reset the password of ${labelOf(member)}?`, verb: "Make a link", action },
    h("p", null, "Their password works until the link is used."),
    member.has_totp && totp.element,
  );
}
