// Removing a member: one dialog that shows what they own, and asks what becomes of it.

import { queryString } from "../address.js";
import { api } from "../api.js";
import { ago, count } from "../format.js";
import { hasWorkspaces, may } from "../session.js";
import { change } from "../settings/frame.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { checkbox, field, select } from "../ui/form.js";
import { notice } from "../ui/states.js";

/** @param {Member} member */
export const labelOf = ({ email, name }) => email || name;

/** @param {Member} member @param {Member[]} members */
export async function askToRemove(member, members) {
  /** @type {Member} */
  const { links, keys } = await api(`members/${member.id}`);
  /** @type {[string, string][]} */
  const heirs = members
    .filter(({ id, role }) => id !== member.id && role !== "viewer")
    .map((other) => [other.id, labelOf(other)]);
  const heir = select("links_to", [["", "Nobody"], ...heirs]);
  const kept = (keys ?? []).map(({ id, name, last_used_at }) => ({
    id,
    ...checkbox(
      "keep_keys",
      `Keep the key ${name}`,
      false,
      last_used_at ? `Last used: ${ago(last_used_at)}` : "It was never used.",
    ),
  }));
  const everywhere = checkbox("everywhere", "Remove them from every workspace", false, "Their keys there end too.");
  function action() {
    const keep_keys = kept
      .filter(({ control }) => control.checked)
      .map(({ id }) => id)
      .join(",");
    const how = queryString({ links_to: heir.value, keep_keys, everywhere: everywhere.control.checked });
    return change(`${labelOf(member)} is removed.`, "DELETE", `members/${member.id}${how}`);
  }
  ask(
    { title: `Remove ${labelOf(member)}?`, verb: "Remove", danger: true, action },
    h(
      "p",
      null,
      `They own ${count(links ?? 0, "link")} and ${count(kept.length, "key")}. Their sessions and keys end now, and their links go on working.`,
    ),
    Boolean(links) && field("Hand their links to", heir),
    kept.map(({ element }) => element),
    hasWorkspaces() && may.manageServer() && everywhere.element,
    member.role_from_groups &&
      notice(
        "Their groups at your identity provider give them a role. Change those too, or they can sign in again.",
        "warn",
      ),
  );
}
