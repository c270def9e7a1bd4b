// The breakdowns, and how their values read.

import { countryName, flag } from "../format.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { monogram } from "../ui/layout.js";

/**
 * @typedef {object} Dimension
 * @property {string} label
 * @property {string} tab
 * @property {Record<string, string>} [names]
 * @property {(value: string) => string} [name]
 * @property {(value: string) => Child} [mark]
 * @property {string} [whenUnknown] What to do if nothing is known.
 */

const NO_UTM = { names: { unknown: "None" }, whenUnknown: "Add UTM parameters under Campaign when you edit a link." };

const REFERRER = {
  names: { direct: "Direct" },
  mark: (/** @type {string} */ host) => (["direct", "other"].includes(host) ? icon("link") : monogram(host)),
};

/** @type {Record<string, Dimension>} */
export const DIMENSIONS = {
  site: { label: "Referrer", tab: "Referrers", ...REFERRER },
  referrer: { label: "Referring host", tab: "Hosts", ...REFERRER },
  utm_source: { label: "UTM source", tab: "Source", ...NO_UTM },
  utm_medium: { label: "UTM medium", tab: "Medium", ...NO_UTM },
  utm_campaign: { label: "UTM campaign", tab: "Campaign", ...NO_UTM },
  country: {
    label: "Country",
    tab: "Countries",
    name: countryName,
    mark: (code) => (flag(code) ? h("span", { class: "flag", "aria-hidden": true }, flag(code)) : icon("globe")),
    whenUnknown:
      "To see countries, start the server with --fetch-geoip. It fetches a free database, and needs no account.",
  },
  city: {
    label: "City",
    tab: "Cities",
    whenUnknown: "To see cities, start the server with --fetch-geoip=city.",
  },
  device: {
    label: "Device",
    tab: "Devices",
    names: { desktop: "Desktop", mobile: "Phone", tablet: "Tablet" },
    mark: (device) => icon(device === "desktop" || device === "mobile" || device === "tablet" ? device : "globe"),
  },
  browser: { label: "Browser", tab: "Browsers" },
  os: { label: "System", tab: "Systems" },
  source: {
    label: "Opened by",
    tab: "Link or QR",
    names: { link: "Link", qr: "QR code" },
    mark: (source) => icon(source === "qr" ? "qr" : "link"),
  },
  variant: { label: "Rule", tab: "Rules", names: { default: "Main destination", fallback: "Fallback" } },
};

/** @param {string} dimension @param {string} value */
export function valueName(dimension, value) {
  const { names, name } = DIMENSIONS[dimension];
  // A map, because a visitor can send "constructor" as a value.
  const known = new Map(Object.entries({ unknown: "Unknown", other: "All others", ...names }));
  return known.get(value) ?? name?.(value) ?? value;
}

/** @param {URLSearchParams} query @returns {[dimension: string, value: string][]} */
export const filtersOf = (query) => [...query].filter(([name, value]) => Object.hasOwn(DIMENSIONS, name) && value);

/** @param {Stats} stats @param {string} dimension */
export const sharesOf = (stats, dimension) =>
  dimension === "site"
    ? (stats.referrer_sites ?? stats.breakdowns.referrer)
    : stats.breakdowns[/** @type {keyof Stats["breakdowns"]} */ (dimension)];
