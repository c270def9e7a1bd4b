// The menus that narrow a page to a tag or a domain.

import { hrefWith } from "../address.js";
import { go } from "../router.js";
import { session } from "../session.js";
import { fill, h } from "../ui/dom.js";

export function scopeFilters() {
  const [tag, domain] = [filter("tag", "Tag", "All tags"), filter("domain", "Domain", "All domains")];
  domain.offer(session.domains.length > 1 ? session.domains.map(({ name }) => name) : []);
  return {
    elements: [tag.element, domain.element],
    setTags: tag.offer,
    /** @param {URLSearchParams} query */
    show(query) {
      tag.choose(query.get("tag") ?? "");
      domain.choose(query.get("domain") ?? "");
    },
  };
}

/** @param {string} name @param {string} label @param {string} everything */
function filter(name, label, everything) {
  /** @type {HTMLSelectElement} */
  const element = h("select", { "aria-label": label, onchange: () => go(hrefWith({ [name]: element.value })) });
  /** @type {string[]} */
  let offered = [];
  let chosen = "";
  function draw() {
    const values = [...new Set(["", ...offered, chosen])];
    fill(
      element,
      values.map((value) => h("option", { value, selected: value === chosen }, value || everything)),
    );
    element.hidden = values.length < 2;
    element.classList.toggle("chosen", chosen !== "");
  }
  return {
    element,
    /** @param {string[]} values */
    offer(values) {
      offered = values;
      draw();
    },
    /** @param {string} value */
    choose(value) {
      chosen = value;
      draw();
    },
  };
}
