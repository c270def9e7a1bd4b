// Parts that many pages share.

import { h, hueOf } from "./dom.js";
import { icon } from "./icons.js";

/** @param {string} title @param {Child[]} actions */
export const pageHead = (title, ...actions) =>
  h("div", "page-head", h("h1", null, title), h("div", "actions", actions));

/** @param {string} label @param {([address: string, text: string, isCurrent: boolean] | false)[]} entries */
export const pageTabs = (label, entries) =>
  h(
    "nav",
    { class: "page-tabs", "aria-label": label },
    entries.map((entry) => entry && h("a", { href: entry[0], "aria-current": entry[2] ? "page" : null }, entry[1])),
  );

/** On a phone each row becomes a card, whose cells repeat their heading. @param {string[]} headings @param {Child[][]} rows */
export const table = (headings, rows) =>
  h(
    "table",
    null,
    h(
      "thead",
      null,
      h(
        "tr",
        null,
        headings.map((text) => h("th", { scope: "col" }, text || h("span", "unseen", "Actions"))),
      ),
    ),
    h(
      "tbody",
      null,
      rows.map((cells) =>
        h(
          "tr",
          null,
          cells.map((cell, n) => h("td", { "data-heading": headings[n] }, cell)),
        ),
      ),
    ),
  );

/** @param {string} name @param {string} address */
export const tagChip = (name, address) => h("a", { class: "tag clip", href: address, "--hue": hueOf(name) }, name);

/** Stands in for a site's icon, which would take a request to that site. @param {string} host */
export function monogram(host) {
  const name = host.replace(/^(www|m|l)\./, "");
  return h("span", { class: "monogram", "aria-hidden": true, "--hue": hueOf(name) }, [...name][0]?.toUpperCase());
}

/** A card that folds. @param {import("./icons.js").Icon} symbol @param {string} title @param {string} about @param {boolean} open @param {Child} content */
export const section = (symbol, title, about, open, content) =>
  h(
    "details",
    { class: "card", open },
    h("summary", null, icon(symbol), h("strong", null, title), h("span", "hint clip", about), icon("down")),
    h("div", "padded stack", content),
  );
