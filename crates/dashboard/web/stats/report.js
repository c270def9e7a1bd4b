// Everything that the analytics page shows, fetched together.

import { api } from "../api.js";
import { isGrouped, periodsOf, regrouped } from "./series.js";

/** How many values a list holds. */
const LISTED = 100;
/** Room for every country, which the map needs. */
const VALUES = 250;

/** @typedef {Awaited<ReturnType<typeof loadReport>>} Report */

/** @param {import("./view.js").StatsView} view @param {AbortSignal} [signal] */
export async function loadReport(view, signal) {
  const { range, question, during } = view;
  /** @param {string} path @param {Params} params */
  const ask = (path, params) => api(path, { params, signal });
  const { interval } = range;
  const byDay = isGrouped(interval) && range.intervals.includes("day");

  /** @type {[Stats, Stats | undefined, Page<LinkTotal> | false, (Page<Miss> & { total: number }) | undefined]} */
  const [stats, before, top, misses] = await Promise.all([
    ask("stats", { ...question, interval, limit: VALUES }),
    range.before &&
      ask("stats", { ...question, ...during(range.before), interval: byDay ? "day" : interval, limit: 1 }),
    view.hasTop && ask("stats/top", { ...question, limit: LISTED }),
    view.misses && ask("stats/misses", { ...view.misses, limit: LISTED }),
  ]);
  const keptFrom = stats.covers_from ? new Date(stats.covers_from) : undefined;
  const isWhole = (/** @type {Date | undefined} */ from) => !keptFrom || (from !== undefined && from >= keptFrom);
  // Half of a period would pass for a rise.
  const compared = isWhole(range.before?.from) ? before : undefined;
  const [points, steps] = [periodsOf(stats, view), compared?.clicks ? compared.series : []];
  const earlier = !isGrouped(interval)
    ? steps
    : byDay && range.before && steps.length
      ? regrouped(steps, points, range.before)
      : [];
  return {
    view,
    stats,
    points,
    earlier,
    before: compared,
    cutAt: isWhole(range.from) ? undefined : keptFrom,
    top,
    misses,
  };
}
