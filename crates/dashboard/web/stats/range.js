// The range that an address asks for, in the viewer's zone, and the period before it.

import { date, wallClock } from "../format.js";

const HOUR = 3_600_000;
const DAY = 24 * HOUR;

/** @typedef {"hour" | "day" | "week" | "month"} Interval */
/**
 * @typedef {object} Range
 * @property {string} name A preset, or `custom`.
 * @property {string} label
 * @property {Date} [from] Unset for all time.
 * @property {Date} [to] Excluded.
 * @property {{ from: Date, to: Date }} [before]
 * @property {Interval} interval
 * @property {Interval[]} intervals
 */

/** @type {Record<string, string>} */
export const PRESETS = {
  today: "Today",
  yesterday: "Yesterday",
  "24h": "Last 24 hours",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
  "90d": "Last 90 days",
  "12m": "Last 12 months",
  all: "All time",
};

/** `from` and `to` are days, and both are included. @param {URLSearchParams} query @returns {Range} */
export function rangeOf(query, now = new Date()) {
  const [first, last] = [day(query.get("from")), day(query.get("to"))];
  const asked = query.get("range") ?? "";
  const preset = Object.hasOwn(PRESETS, asked) ? asked : "30d";
  const custom = first && last && first <= last && { ...days(first, addDays(last, 1)), label: between(first, last) };
  const span = custom || presetSpan(preset, now);
  const length = span ? (span.to.getTime() - span.from.getTime()) / DAY : Number.NaN;

  /** @type {[Interval, boolean][]} */
  const fitting = [
    ["hour", length < 32],
    ["day", !(length < 1.5 || length > 3700)],
    ["week", !(length < 14 || length > 36_600)],
    ["month", !(length < 56)],
  ];
  const intervals = fitting.filter(([, fits]) => fits).map(([interval]) => interval);
  const usual = length < 2.5 ? "hour" : length > 200 ? "month" : "day";
  return {
    name: custom ? "custom" : preset,
    label: custom ? custom.label : PRESETS[preset],
    from: span?.from,
    to: span?.to,
    // A period that still runs is compared with as much of the one before.
    before:
      span && span.from < now
        ? { from: span.back(span.from), to: span.back(span.to < now ? span.to : now) }
        : undefined,
    interval: intervals.find((interval) => interval === query.get("interval")) ?? usual,
    intervals,
  };
}

/** The days of a range, as the address holds them. @param {Range} range */
export const daysOf = ({ from = new Date(), to }) => ({
  from: wallClock(from).slice(0, 10),
  to: wallClock(to ? new Date(to.getTime() - 1) : new Date()).slice(0, 10),
});

/** @param {string} name @param {Date} now */
function presetSpan(name, now) {
  const today = new Date(now.getFullYear(), now.getMonth(), now.getDate());
  if (name === "all") return undefined;
  if (name === "yesterday") return days(addDays(today, -1), today);
  if (name === "24h") {
    const end = now.getTime() - (now.getMinutes() * 60 + now.getSeconds()) * 1000 - now.getMilliseconds() + HOUR;
    return {
      from: new Date(end - DAY),
      to: new Date(end),
      back: (/** @type {Date} */ time) => new Date(time.getTime() - DAY),
    };
  }
  if (name === "12m") {
    const back = (/** @type {Date} */ time) => new Date(new Date(time).setFullYear(time.getFullYear() - 1));
    return { from: new Date(now.getFullYear(), now.getMonth() - 11, 1), to: addDays(today, 1), back };
  }
  return days(addDays(today, name === "today" ? 0 : 1 - Number.parseInt(name, 10)), addDays(today, 1));
}

/** @param {Date} from @param {Date} to */
function days(from, to) {
  const length = Math.round((to.getTime() - from.getTime()) / DAY);
  return { from, to, back: (/** @type {Date} */ time) => addDays(time, -length) };
}

/** By the calendar, since a day can have 23 or 25 hours. @param {Date} time @param {number} amount */
const addDays = (time, amount) => new Date(new Date(time).setDate(time.getDate() + amount));

/** @param {string | null} text */
function day(text) {
  const time = new Date(`${text}T00:00`);
  return /^2\d{3}-\d\d-\d\d$/.test(text ?? "") && !Number.isNaN(time.getTime()) ? time : undefined;
}

/** @param {Date} first @param {Date} last */
const between = (first, last) => (first < last ? `${date(first)} – ${date(last)}` : date(first));
