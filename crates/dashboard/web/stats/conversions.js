// What the clicks of a report led to: sign-ups, sales and revenue, and which side of a split did better.

import { hrefWith } from "../address.js";
import { money, number, rate, timeFormat } from "../format.js";
import { fill, h } from "../ui/dom.js";
import { table } from "../ui/layout.js";
import { notice } from "../ui/states.js";
import { valueName } from "./dimensions.js";
import { nameOf } from "./panels.js";

/** @typedef {Schemas["ConversionDetails"]} Details */
/** @typedef {{ conversions: Schemas["ConversionCount"][], revenue: Money[] }} Results */

/** @param {Money[]} sums */
export const amounts = (sums) => sums.map(money).join(" · ") || "None";

/** @param {Results["conversions"]} counts */
export const counted = (counts) => counts.map(({ name, count }) => `${name}: ${number(count)}`).join(" · ") || "None";

export function conversions() {
  const element = h("section", { class: "card conversions", "aria-label": "Conversions" });
  const [figures, verdict, variants, links, times] = [h("dl", "figures"), h("div"), h("div"), h("div"), h("div")];
  /** @param {string} title @param {HTMLElement} content */
  const fold = (title, content) => h("details", null, h("summary", null, title), content);
  const [byLink, byTime] = [fold("By link", links), fold("Over time", times)];
  element.append(figures, verdict, variants, byLink, byTime);
  let drawn = "";
  return {
    element,
    /** @param {Pick<import("./report.js").Report, "stats" | "view">} report */
    show({ stats, view }) {
      const [counts, revenue, details] = [stats.conversions ?? [], stats.revenue ?? [], stats.conversion_details];
      element.hidden = !details;
      // Drawing again would take the focus away for nothing.
      const content = JSON.stringify([counts, revenue, details]);
      if (!details || content === drawn) return;
      drawn = content;
      /** @param {string} label @param {string[]} values @param {string} hint */
      const figure = (label, values, hint) =>
        h(
          "div",
          null,
          h("dt", null, label),
          h(
            "dd",
            null,
            values.map((value) => h("strong", null, value)),
            h("span", "hint", hint),
          ),
        );
      const total = counts.reduce((sum, { count }) => sum + count, 0);
      fill(
        figures,
        figure("Conversions", [number(total)], total ? counted(counts) : "None was reported for these clicks."),
        figure("Conversion rate", [rate(details.rate)], `${number(details.converted_clicks)} of the clicks converted`),
        figure(
          "Revenue",
          revenue.length ? revenue.map(money) : ["None"],
          details.refunds.length ? `After refunds of ${amounts(details.refunds)}` : "",
        ),
      );
      fill(verdict, details.split && h("div", "card-head", verdictOn(details.split)));
      const hasRules = details.variants.length > 1 && !details.links.length;
      fill(variants, hasRules && variantTable(details));
      /** @param {Child} name @param {Results} results */
      const row = (name, results) => [name, counted(results.conversions), amounts(results.revenue)];
      const linkRow = (/** @type {Details["links"][0]} */ link) =>
        row(h("a", { href: hrefWith({ code: link.code, domain: link.domain, tag: null }) }, nameOf(link)), link);
      fill(links, table(["Link", "Conversions", "Revenue"], details.links.map(linkRow)));
      const clock = stats.interval === "hour" ? "short" : undefined;
      const day = timeFormat({ dateStyle: "medium", timeStyle: clock, timeZone: view.calendar.zone });
      const heading = `${stats.interval[0].toUpperCase()}${stats.interval.slice(1)} of the click`;
      fill(
        times,
        table(
          [heading, "Conversions", "Revenue"],
          details.series.toReversed().map((point) => row(day(point.start), point)),
        ),
      );
      [byLink.hidden, byTime.hidden] = [!details.links.length, !details.series.length];
    },
  };
}

/** @param {NonNullable<Details["split"]>} split */
function verdictOn({ winner, is_even }) {
  if (winner)
    return notice(`${valueName("variant", winner)} converts best: its interval lies above every other side’s.`);
  if (is_even) return notice("No winner yet. The difference between the sides could be chance.");
  return notice(
    "No winner: the clicks are not divided as the rules say. Choose a range that begins with the test.",
    "warn",
  );
}

/** @param {Details} details */
function variantTable({ variants, split }) {
  const widest = Math.max(0.001, ...variants.filter(({ clicks }) => clicks).map(({ high }) => high));
  /** @param {number} value */
  const place = (value) => Math.min(1, value / widest);
  return table(
    ["Rule", "Clicks", "Converted", "Rate", "95% interval", "Revenue"],
    variants.map((variant) => [
      h(
        "div",
        "line wraps",
        h("strong", null, valueName("variant", variant.name)),
        split?.winner === variant.name && h("span", "badge good", "Winner"),
      ),
      number(variant.clicks),
      number(variant.converted_clicks),
      rate(variant.rate),
      h(
        "div",
        "line wraps",
        h("span", {
          class: "interval",
          "--low": place(variant.low),
          "--high": place(variant.high),
          "--rate": place(variant.rate),
        }),
        `${rate(variant.low)} to ${rate(variant.high)}`,
      ),
      amounts(variant.revenue),
    ]),
  );
}
