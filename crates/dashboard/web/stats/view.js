// The one reading of the address, which the page, its links and its downloads all go by.

import { ZONE } from "../format.js";
import { may } from "../session.js";
import { calendarOf } from "./calendar.js";
import { DIMENSIONS, filtersOf } from "./dimensions.js";
import { rangeOf } from "./range.js";

const KNOWN = ["code", "tag", "domain", "range", "from", "to", "interval", "tz", ...Object.keys(DIMENSIONS)];

/** @typedef {ReturnType<typeof viewOf>} StatsView */

/** Throws a sentence, rather than show another view than was asked for. @param {URLSearchParams} query */
export function viewOf(query) {
  for (const name of query.keys()) {
    if (!KNOWN.includes(name)) throw new Error(`The address has “${name}”, which this page does not know.`);
    if (new Set(query.getAll(name)).size > 1)
      throw new Error(`The address has several values for “${name}”, and a view takes one.`);
  }
  const calendar = calendarIn(query.get("tz") || ZONE);
  const [range, filters] = [rangeOf(query, calendar), filtersOf(query)];
  const [code, tag, domain] = [query.get("code"), query.get("tag"), query.get("domain")];
  /** @param {{ from?: Date, to?: Date }} span */
  const during = ({ from, to }) => ({ from: from?.toISOString(), to: to?.toISOString(), tz: calendar.zone });
  return {
    calendar,
    range,
    during,
    /** @type {Params} */
    question: { code, tag, domain, ...Object.fromEntries(filters), ...during(range) },
    hasTop: !code,
    /** An unknown code belongs to no link, and nothing is kept about who asked for it. */
    misses: code || tag || filters.length || !may.readMisses(domain) ? undefined : { domain, ...during(range) },
  };
}

/** @param {string} zone */
function calendarIn(zone) {
  try {
    return calendarOf(zone);
  } catch {
    throw new Error(`The address asks for the time zone “${zone}”, which is not known.`);
  }
}
