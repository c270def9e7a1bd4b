// Everything that the analytics page shows, fetched together.

import { api } from "../api.js";
import { ZONE } from "../format.js";
import { filtersOf } from "./dimensions.js";
import { rangeOf } from "./range.js";

/** How many values a list holds. */
const LISTED = 100;

/** @typedef {Awaited<ReturnType<typeof loadReport>>} Report */

/** @param {URLSearchParams} query @param {AbortSignal} signal */
export async function loadReport(query, signal) {
  const range = rangeOf(query);
  const filters = filtersOf(query);
  const [code, tag, domain] = [query.get("code"), query.get("tag"), query.get("domain")];
  /** @param {{ from?: Date, to?: Date }} span */
  const during = ({ from, to }) => ({ from: from?.toISOString(), to: to?.toISOString(), tz: ZONE });
  /** @type {Params} */
  const question = { code, tag, domain, ...Object.fromEntries(filters), ...during(range) };
  /** @param {string} path @param {Params} params */
  const ask = (path, params) => api(path, { params, signal });
  const { interval } = range;

  /** @type {[Stats, Stats | undefined, Page<LinkTotal> | null, Page<Miss> | null]} */
  const [stats, before, top, misses] = await Promise.all([
    ask("stats", { ...question, interval, limit: LISTED }),
    range.before && ask("stats", { ...question, ...during(range.before), interval, limit: 1 }),
    code ? null : ask("stats/top", { ...question, limit: LISTED }),
    // An unknown code belongs to no link, and nothing is kept about who asked for it.
    code || tag || filters.length ? null : ask("stats/misses", { domain, ...during(range), limit: LISTED }),
  ]);
  const keptFrom = stats.covers_from ? new Date(stats.covers_from) : undefined;
  const isWhole = (/** @type {Date | undefined} */ from) => !keptFrom || (from !== undefined && from >= keptFrom);
  return {
    range,
    question,
    stats,
    // Half of a period would pass for a rise.
    before: isWhole(range.before?.from) ? before : undefined,
    cutAt: isWhole(range.from) ? undefined : keptFrom,
    top: top?.items,
    misses: misses?.items,
  };
}
