// The headline figures against the period before, and the chart below them.

import { number, percent, timeFormat } from "../format.js";
import { fill, h } from "../ui/dom.js";
import { notice } from "../ui/states.js";
import { chart } from "./chart.js";

/** @type {[label: string, meaning: string, figure: (stats: Stats) => number][]} */
export const FIGURES = [
  ["Clicks", "Redirects that were answered to people", (stats) => stats.clicks],
  ["Visitors", "Different people, counted anew each day", (stats) => stats.visitors],
  [
    "QR scans",
    "The clicks that came from a QR code",
    (stats) => stats.breakdowns.source.find(({ value }) => value === "qr")?.clicks ?? 0,
  ],
  ["Bots", "Crawlers, previews and scripts, which are not among the clicks", (stats) => stats.bots],
];

/** @param {AbortSignal} signal */
export function overview(signal) {
  const [figures, foot, plot] = [h("dl", "figures"), h("div", "chart-foot"), chart(signal)];
  return {
    element: h("section", { class: "card overview", "aria-label": "Overview" }, figures, plot.element, foot),
    /** @param {import("./report.js").Report} report */
    show({ view: { range, calendar }, stats, points, earlier, before, cutAt }) {
      const { zone } = calendar;
      const dateTime = timeFormat({ dateStyle: "medium", timeStyle: "short", timeZone: zone });
      const period = range.before && `${dateTime(range.before.from)} to ${dateTime(range.before.to)}`;
      fill(
        figures,
        FIGURES.map(([label, meaning, figure]) =>
          h(
            "div",
            null,
            h("dt", { title: meaning }, label),
            h(
              "dd",
              null,
              h("strong", null, number(figure(stats))),
              before && change(figure(stats), figure(before), label !== "Bots", period),
            ),
          ),
        ),
      );
      plot.show({
        points,
        zone,
        earlier,
        interval: range.interval,
        isRunning: !range.to || range.to > new Date(),
      });
      const imported = stats.imported_clicks > 0 && `${number(stats.imported_clicks)} imported clicks are not shown`;
      fill(
        foot,
        h("span", "legend", "Clicks"),
        before?.clicks ? h("span", earlier.length ? "legend earlier" : null, `Period before: ${period}`) : null,
        points.some((point) => point.days) && h("span", null, `Dotted: part of a ${range.interval}`),
        h("span", "apart-left", imported && `${imported} · `, `Times in ${zone.replaceAll("_", " ")}`),
        cutAt &&
          notice(`Filtered figures begin on ${dateTime(cutAt)}, because older single clicks are no longer kept.`),
        stats.stale_regions &&
          notice(`Clicks may be missing: ${stats.stale_regions.join(", ")} cannot be reached. They will count later.`),
      );
    },
  };
}

/** @param {number} now @param {number} before @param {boolean} moreIsBetter @param {string} [period] */
function change(now, before, moreIsBetter, period) {
  if (!before) return null;
  const share = Math.abs(now - before) / before;
  const [arrow, words, tone] =
    now > before ? ["↑", "up", "good"] : now < before ? ["↓", "down", "wrong"] : ["", "changed by", ""];
  const label = `${words} ${percent(share)} from ${number(before)}, ${period}`;
  const badge = h(
    "span",
    { class: `badge ${moreIsBetter ? tone : ""}`, role: "img", "aria-label": label, title: label },
    `${arrow} ${percent(share)}`,
  );
  return [badge, h("span", { class: "hint", "aria-hidden": true }, `from ${number(before)}`)];
}
