// The chart's points. A range seldom begins on a Monday, so its first and last weeks or months are often only parts.

import { DAY } from "./calendar.js";

/** `days` is set if it covers only so many days of its week or month. @typedef {Point & { days?: number }} Period */

/** @param {import("./range.js").Interval} interval */
export const isGrouped = (interval) => interval === "week" || interval === "month";

/** @param {Stats} stats @param {import("./view.js").StatsView} view @returns {Period[]} */
export function periodsOf({ series, from, to }, { range, calendar }) {
  if (!isGrouped(range.interval)) return series;
  const starts = series.map(({ start }) => (new Date(start) < new Date(from) ? from : start));
  return series.map(({ clicks }, n) => {
    const [first, end] = [starts[n], starts[n + 1] ?? to].map((time) => calendar.wallOf(new Date(time)) / DAY);
    const [days, day] = [Math.ceil(end) - Math.floor(first), new Date(first * DAY)];
    const whole =
      range.interval === "week" ? 7 : new Date(Date.UTC(day.getUTCFullYear(), day.getUTCMonth() + 1, 0)).getUTCDate();
    return { start: starts[n], clicks, days: days < whole ? days : undefined };
  });
}

/** The days of the period before, added up in groups as long as `periods`, so that like is compared with like.
 * @param {Point[]} days @param {Period[]} periods @param {import("./range.js").Span} before @returns {Period[]} */
export function regrouped(days, periods, before) {
  const starts = periods.map(({ start }) => before.back(new Date(start))).filter((start) => start < before.to);
  const groups = starts.map((start, n) => ({ start: start.toISOString(), clicks: 0, days: periods[n].days }));
  for (const { start, clicks } of days) {
    const group = groups[starts.findLastIndex((own) => own <= new Date(start))];
    if (group) group.clicks += clicks;
  }
  return groups;
}
