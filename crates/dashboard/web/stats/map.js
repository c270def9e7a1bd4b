// The world, shaded by clicks. The list of countries says the same in words.

import { hrefWith } from "../address.js";
import { count, countryName } from "../format.js";
import { go } from "../router.js";
import { fill, h, svg } from "../ui/dom.js";

/** A country too small for a shape is a dot.
 * @typedef {{ width: number, height: number, shapes: Record<string, string>, dots: Record<string, number[]> }} World */

/** @type {Promise<World> | undefined} */
let loading;

export function worldMap() {
  const body = h("div", "panel-body picture");
  const element = h(
    "section",
    { class: "card panel", "aria-label": "World map", "--hue": 235, hidden: true },
    h("div", "panel-head", h("div", "tabs", h("h2", null, "World map"))),
    body,
  );
  let drawn = "";
  return {
    element,
    /** @param {Stats} stats */
    async show({ breakdowns, places_credit: credit }) {
      const known = breakdowns.country.filter(({ value }) => /^[A-Z]{2}$/.test(value));
      element.hidden = !known.length;
      if (!known.length || drawn === JSON.stringify(known)) return;
      loading ??= fetch(new URL("world.json", import.meta.url)).then((answer) => answer.json());
      const world = await loading.catch(() => {
        loading = undefined;
      });
      if (!world) return fill(body, h("p", "hint none", "The map could not be loaded."));
      drawn = JSON.stringify(known);
      fill(
        body,
        draw(world, known),
        credit && h("a", { class: "hint credit", href: credit.url, target: "_blank", rel: "noreferrer" }, credit.text),
      );
    },
  };
}

/** @param {World} world @param {Stats["breakdowns"]["country"]} known The commonest first. */
function draw({ width, height, shapes, dots }, known) {
  const clicks = new Map(known.map(({ value, clicks }) => [value, clicks]));
  const words = (/** @type {string} */ code) => `${countryName(code)}: ${count(clicks.get(code) ?? 0, "click")}`;
  /** @param {"path" | "circle"} tag @param {string} code @param {Record<string, string | number>} place */
  function country(tag, code, place) {
    const own = clicks.get(code);
    // By the root, or one large country would leave all the others pale.
    const shading = own
      ? { class: "heated", "--heat": Math.sqrt(own / known[0].clicks), onclick: () => go(hrefWith({ country: code })) }
      : {};
    return svg(tag, { ...place, ...shading }, svg("title", null, words(code)));
  }
  return svg(
    "svg",
    {
      class: "world",
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": `Clicks by country. ${words(known[0].value)}.`,
    },
    Object.entries(shapes).map(([code, d]) => country("path", code, { d })),
    Object.entries(dots).map(([code, [cx, cy]]) => clicks.has(code) && country("circle", code, { cx, cy, r: 9 })),
  );
}
