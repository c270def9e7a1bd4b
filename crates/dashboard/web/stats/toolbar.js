// The controls that choose a range, and the filters in force.

import { hrefWith } from "../address.js";
import { ApiError } from "../api.js";
import { go } from "../router.js";
import { ask } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { field, input } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { DIMENSIONS, filtersOf, valueName } from "./dimensions.js";
import { daysOf, PRESETS } from "./range.js";

/** @typedef {import("./view.js").StatsView} StatsView */

export function rangePicker() {
  const [ranges, intervals] = [
    h("select", { "aria-label": "Range", hidden: true }),
    h("select", { "aria-label": "Interval", hidden: true }),
  ];
  /** @type {StatsView} */
  let current;
  ranges.addEventListener("change", () => {
    if (ranges.value !== "choose") return go(hrefWith({ range: ranges.value, from: null, to: null, interval: null }));
    ranges.value = current.range.name;
    chooseDays(current);
  });
  intervals.addEventListener("change", () => go(hrefWith({ interval: intervals.value })));
  /** @param {string} value @param {string} label @param {string} [chosen] */
  const option = (value, label, chosen) => h("option", { value, selected: value === chosen }, label);
  return {
    elements: [ranges, intervals],
    /** @param {StatsView} view */
    show(view) {
      const { range } = view;
      current = view;
      const named = Object.entries({ ...PRESETS, [range.name]: range.label, choose: "Choose days…" });
      fill(
        ranges,
        named.map(([value, label]) => option(value, label, range.name)),
      );
      fill(
        intervals,
        range.intervals.map((interval) => option(interval, `By ${interval}`, range.interval)),
      );
      [ranges.hidden, intervals.hidden] = [false, range.intervals.length < 2];
    },
  };
}

/** @param {StatsView} view */
function chooseDays({ range, calendar }) {
  const days = daysOf(range, calendar);
  const limits = { type: "date", required: true, min: "2000-01-01", max: "2199-12-31" };
  const [from, to] = [input("from", days.from, limits), input("to", days.to, limits)];
  async function action() {
    if (to.value < from.value) throw ApiError.inField("to", "This is before the first day.");
    go(hrefWith({ range: null, from: from.value, to: to.value, interval: null }));
  }
  ask(
    { title: "Choose days", verb: "Show", action },
    h("div", "columns", field("First day", from), field("Last day", to)),
    h("p", "hint", `Days are in the time zone ${calendar.zone}.`),
  );
}

/** @param {URLSearchParams} query */
export function filterChips(query) {
  const filters = filtersOf(query);
  const chips = filters.map(([dimension, value]) => {
    const [label, name] = [DIMENSIONS[dimension].label, valueName(dimension, value)];
    const props = {
      class: "filter",
      href: hrefWith({ [dimension]: null }),
      "aria-label": `Remove the filter ${label} is ${name}`,
    };
    return h("a", props, `${label} is`, h("strong", "clip", name), icon("close"));
  });
  const cleared = hrefWith(Object.fromEntries(filters.map(([dimension]) => [dimension, null])));
  return [chips, filters.length > 1 && h("a", { class: "button quiet small", href: cleared }, "Clear filters")];
}
