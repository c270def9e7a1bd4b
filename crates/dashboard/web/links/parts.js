// How a link looks, wherever it is shown.

import { href, linkHref } from "../address.js";
import { bare, count, dateTime, number } from "../format.js";
import { session } from "../session.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { monogram, tagChip } from "../ui/layout.js";
import { notice } from "../ui/states.js";

const STATES = {
  scheduled: ["Scheduled", "info"],
  expired: ["Expired", ""],
  spent: ["Limit reached", ""],
  disabled: ["Disabled", "warn"],
};

/** @param {{ url: string }} link */
export const siteMark = ({ url }) => monogram(bare(url).split(/[/?#]/)[0]);

/** The code stands out, and the domain is cut first when room is short. @param {{ short_url: string, code: string }} link */
export function shortName({ short_url, code }) {
  const base = bare(short_url).split("/").slice(0, -code.split("/").length).join("/");
  return [h("span", "short-base", base), h("span", "short-code", `/${code}`)];
}

/** @param {Link} link */
export const destination = (link) =>
  h(
    "a",
    { class: "destination", href: link.url, target: "_blank", rel: "noreferrer", title: link.url },
    icon("leads"),
    h("span", "clip", bare(link.url)),
  );

/** @param {Link} link */
function stateOf(link) {
  if (link.deleted) return ["Deleted", "wrong"];
  if (link.domain_removed) return ["Domain removed", "wrong"];
  if (link.blocked) return ["Blocked host", "wrong"];
  return link.state !== "active" && STATES[link.state];
}

/** The editor shows real shares, so the warning about `percent` is for programs. @param {Link} link */
export const warnings = (link) =>
  (link.warnings ?? []).filter(({ code }) => code !== "shares").map(({ message }) => notice(message, "warn"));

/** Its state, if it is not simply active, and a sign for each thing that is special. @param {Link} link */
export function badges(link) {
  const state = stateOf(link);
  /** @param {import("../ui/icons.js").Icon} symbol @param {string} label */
  const sign = (symbol, label) =>
    h("span", { class: "sign", role: "img", "aria-label": label, title: label }, icon(symbol));
  const isActive = link.state === "active";
  return [
    state && h("span", `badge ${state[1]}`, state[0]),
    !link.deleted && link.dead_destinations.length > 0 && h("span", "badge warn", "Dead destination"),
    link.note && sign("file", `Note: ${link.note}`),
    link.has_password && sign("lock", "Asks for a password"),
    link.rules.length > 0 && sign("branch", count(link.rules.length, "rule")),
    isActive && link.expires_at && sign("clock", `Expires ${dateTime(link.expires_at)}`),
    isActive &&
      link.max_clicks !== null &&
      h("span", "badge", `${number(link.used_clicks ?? 0)} of ${number(link.max_clicks)} used`),
  ];
}

/** @param {Link} link @param {number} most */
export function tags(link, most) {
  const rest = link.tags.slice(most);
  return [
    link.tags.slice(0, most).map((tag) => tagChip(tag, href("", { tag }))),
    rest.length > 0 &&
      h("a", { class: "badge", href: linkHref("edit", link), title: rest.join(", ") }, `+${rest.length}`),
  ];
}

/** Who made it, as a way to the rest of their links. @param {Link} link */
export function maker({ created_by, owner }) {
  // Someone who has only ever used their one key knows.
  if (!created_by || (created_by === session.me.name && !session.me.account && !owner)) return null;
  const whose = owner && owner.name !== created_by ? `, owned by ${owner.name}` : "";
  return h(
    "a",
    { class: "hint clip maker", href: href("", { created_by: owner?.id ?? created_by }) },
    `by ${created_by}${whose}`,
  );
}
