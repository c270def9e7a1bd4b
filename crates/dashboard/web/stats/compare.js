// Two links or tags side by side. The address names the first as analytics does, and the second with `with_…`.

import { href, hrefWith } from "../address.js";
import { ApiError, api, tagNames } from "../api.js";
import { number, rate } from "../format.js";
import { go } from "../router.js";
import { h, newId } from "../ui/dom.js";
import { field, form, input, select, submit } from "../ui/form.js";
import { pageHead, table } from "../ui/layout.js";
import { empty, failure } from "../ui/states.js";
import { chart } from "./chart.js";
import { amounts, counted } from "./conversions.js";
import { FIGURES } from "./overview.js";
import { plainPanel } from "./panels.js";
import { PRESETS } from "./range.js";
import { periodsOf } from "./series.js";
import { viewOf } from "./view.js";

const SIDES = ["", "with_"];

/** @typedef {{ code: string | null, tag: string | null, domain: string | null }} Subject */

/** @param {View} view */
export async function comparePage({ query, signal }) {
  const subjects = SIDES.map((side) => ({
    code: query.get(`${side}code`),
    tag: query.get(`${side}tag`),
    domain: query.get(`${side}domain`),
  }));
  const tags = h(
    "datalist",
    { id: newId() },
    (await tagNames(signal)).map((value) => h("option", { value })),
  );
  const pickers = subjects.map((subject, n) => picker(["First", "Second"][n], SIDES[n], subject, tags.id));
  // For all time the two series would begin on different days.
  const range = select(
    "range",
    Object.entries(PRESETS).filter(([name]) => name !== "all"),
    query.get("range") ?? "30d",
  );
  const compare = async () => go(href("compare", { ...pickers[0].value(), ...pickers[1].value(), range: range.value }));
  range.addEventListener("change", () => go(hrefWith({ range: range.value })));
  const choice = form(
    compare,
    h(
      "div",
      "columns three",
      pickers.map(({ element }) => element),
      field("Range", range),
    ),
    h("div", "actions", submit("Compare")),
  );
  const result = subjects.every(({ code, tag }) => code || tag)
    ? await comparison(subjects, range.value, signal).catch((error) => h("div", "card", failure(error, compare)))
    : h("div", "card", empty("chart", "Choose two to compare", "Each can be a link or a tag."));
  return [pageHead("Compare"), h("div", "stack", h("div", "card padded", choice, tags), result)];
}

/** @param {string} label @param {string} side @param {Subject} subject @param {string} tags The ID of their list. */
function picker(label, side, { code, tag, domain }, tags) {
  /** @type {[string, string][]} */
  const kinds = [
    ["code", "Link"],
    ["tag", "Tag"],
  ];
  const kind = select(`${side}kind`, kinds, tag ? "tag" : "code", {
    "aria-label": `Kind of the ${label.toLowerCase()}`,
  });
  const name = input(`${side}name`, tag ?? code, { required: true });
  function update() {
    name.placeholder = kind.value === "tag" ? "A tag" : "A code, or a short link";
    name.setAttribute("list", kind.value === "tag" ? tags : "");
  }
  kind.addEventListener("change", update);
  update();
  return {
    element: field(label, h("div", "line subject", kind, name)),
    /** @returns {Params} */
    value() {
      const text = name.value.trim();
      if (kind.value === "tag") return { [`${side}tag`]: text };
      if (!text.includes("://")) return { [`${side}code`]: text, [`${side}domain`]: text === code && domain };
      if (!URL.canParse(text)) throw ApiError.inField(name.name, "This is neither a code nor a short link.");
      const { hostname, pathname } = new URL(text);
      return { [`${side}code`]: decodeURIComponent(pathname.slice(1)), [`${side}domain`]: hostname };
    },
  };
}

/** @param {Subject[]} subjects @param {string} range @param {AbortSignal} signal */
async function comparison(subjects, range, signal) {
  const view = viewOf(new URLSearchParams({ range }));
  const { interval } = view.range;
  /** @type {Stats[]} */
  const reports = await Promise.all(
    subjects.map((subject) => api("stats", { params: { ...view.question, ...subject, interval, limit: 100 }, signal })),
  );
  const isSameCode = subjects[0].code === subjects[1].code;
  const names = subjects.map(({ code, tag, domain }) =>
    code ? `${(isSameCode && domain) || ""}/${code}` : `Tag ${tag}`,
  );
  /** @param {string} label @param {(stats: Stats) => string} figure */
  const row = (label, figure) => [h("strong", null, label), ...reports.map(figure)];
  const rows = FIGURES.map(([label, , figure]) => row(label, (stats) => number(figure(stats))));
  if (reports.some((stats) => stats.conversion_details))
    rows.push(
      row("Conversions", (stats) => counted(stats.conversions ?? [])),
      row("Conversion rate", ({ conversion_details: details }) => (details ? rate(details.rate) : "None")),
      row("Revenue", (stats) => amounts(stats.revenue ?? [])),
    );
  const [plot, [points, earlier]] = [chart(signal), reports.map((stats) => periodsOf(stats, view))];
  const isRunning = !view.range.to || view.range.to > new Date();
  plot.show({ points, earlier, interval, zone: view.calendar.zone, isRunning, names });
  const panels = ["site", "country", "device"].flatMap((dimension) =>
    reports.map((stats, n) => {
      const panel = plainPanel(dimension, `${["A", "B"][n]}: ${names[n]}`);
      panel.show(stats, true);
      return panel.element;
    }),
  );
  const legend = h("div", "chart-foot", h("span", "legend", names[0]), h("span", "legend earlier", names[1]));
  return h(
    "div",
    "compared",
    h(
      "section",
      { class: "card overview", "aria-label": "Overview" },
      table(["Figure", ...names], rows),
      plot.element,
      legend,
    ),
    h("div", "panels", panels),
  );
}
