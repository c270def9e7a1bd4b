// The cards below the chart. A click on a value narrows the page to it.

import { href, hrefWith } from "../address.js";
import { api } from "../api.js";
import { count } from "../format.js";
import { siteMark } from "../links/parts.js";
import { may, session } from "../session.js";
import { h } from "../ui/dom.js";
import { barCard } from "./bars.js";
import { DIMENSIONS, sharesOf, valueName } from "./dimensions.js";
import { hoursOfWeek } from "./hours.js";
import { worldMap } from "./map.js";

/** @type {[label: string, hue: number, dimensions: string[]][]} */
const GROUPS = [
  ["Sources", 300, ["site", "referrer", "utm_source", "utm_medium", "utm_campaign"]],
  ["Places", 200, ["country", "city"]],
  ["Technology", 155, ["device", "browser", "os"]],
  ["Routes", 75, ["source", "variant"]],
];

export function panels() {
  const [top, misses] = [barCard("Top links", "Clicks", 255), barCard("Unknown codes", "Requests", 25)];
  const groups = GROUPS.map(([label, hue]) => barCard(label, "Clicks", hue));
  const [map, hours] = [worldMap(), hoursOfWeek()];
  return {
    element: h(
      "div",
      "panels",
      [top, ...groups.slice(0, 2), map, hours, ...groups.slice(2), misses].map((card) => card.element),
    ),
    /** @param {import("./report.js").Report} report */
    show(report) {
      const { stats, view } = report;
      top.show(
        report.top
          ? [{ tab: "Top links", ...paged(report.top, "stats/top", view.question, linkBar), total: stats.clicks }]
          : [],
      );
      for (const [n, [, , dimensions]] of GROUPS.entries())
        groups[n].show(dimensions.map((name) => breakdown(name, stats)));
      map.show(stats);
      hours.show(stats);
      const none = "Nobody asked for a code that does not exist.";
      const unknown = report.misses && paged(report.misses, "stats/misses", { ...view.misses }, missBar);
      const advice = Boolean(report.misses?.total) && `${count(report.misses?.total ?? 0, "request")} in all.`;
      misses.show(unknown ? [{ tab: "Unknown codes", ...unknown, none, advice }] : []);
    },
  };
}

/** @template T @param {Page<T>} page @param {string} path @param {Params} params
 * @param {(item: T) => import("./bars.js").Bar} bar @returns {Awaited<ReturnType<import("./bars.js").Rest>>} */
function paged({ items, next_cursor: cursor }, path, params, bar) {
  const rest = async () => paged(await api(path, { params: { ...params, cursor, limit: 1000 } }), path, params, bar);
  return { bars: items.map(bar), rest: cursor ? rest : undefined };
}

/** @param {string} dimension @param {Stats} stats @returns {import("./bars.js").Ranking} */
function breakdown(dimension, stats) {
  const { tab, mark, whenUnknown } = DIMENSIONS[dimension];
  const shares = sharesOf(stats, dimension);
  const bars = shares.map(({ value, clicks }) => ({
    name: valueName(dimension, value),
    mark: mark?.(value),
    amount: clicks,
    address: value === "other" ? undefined : hrefWith({ [dimension]: value }),
  }));
  const credit = ["country", "city"].includes(dimension) ? stats.places_credit : undefined;
  const isFiltered = new URLSearchParams(location.search).has(dimension);
  return {
    tab,
    bars,
    total: stats.clicks,
    credit,
    // With a credit, the database of countries is there already.
    advice:
      !isFiltered &&
      !(credit && dimension === "country") &&
      shares.length === 1 &&
      shares[0].value === "unknown" &&
      whenUnknown,
  };
}

/** The first domain goes without saying. @param {{ domain: string, code: string }} link */
export const nameOf = ({ domain, code }) => `${domain === session.domains[0]?.name ? "" : domain}/${code}`;

/** @param {LinkTotal} link */
const linkBar = (link) => ({
  name: nameOf(link),
  detail: link.deleted ? "Deleted" : link.title,
  mark: siteMark(link),
  amount: link.clicks,
  address: hrefWith({ code: link.code, domain: link.domain, tag: null }),
});

/** It leads to a form that makes the missing link, or to the link that was made. @param {Miss} miss */
const missBar = (miss) => ({
  name: nameOf(miss),
  detail: miss.exists ? "Exists now" : null,
  amount: miss.requests,
  address: miss.exists
    ? hrefWith({ code: miss.code, domain: miss.domain })
    : may.write()
      ? href("new", { code: miss.code, domain: miss.domain })
      : undefined,
});

/** A card for one breakdown, in which nothing leads anywhere. It is hidden while nothing is known.
 * @param {string} dimension @param {string} [whose] */
export function plainPanel(dimension, whose) {
  const { label } = DIMENSIONS[dimension];
  const hue = GROUPS.find(([, , dimensions]) => dimensions.includes(dimension))?.[1] ?? 255;
  const card = barCard(whose ? `${label} of ${whose}` : label, whose ?? "Clicks", hue);
  return {
    element: card.element,
    /** @param {Stats} stats */
    show(stats, always = false) {
      const { bars, total, credit } = breakdown(dimension, stats);
      const shares = sharesOf(stats, dimension);
      const isTelling = always || shares.some(({ value }) => !["unknown", "default", "link"].includes(value));
      card.show(
        isTelling ? [{ tab: label, bars: bars.map((bar) => ({ ...bar, address: undefined })), total, credit }] : [],
      );
    },
  };
}
