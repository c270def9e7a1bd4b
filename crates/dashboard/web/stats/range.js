// The range that an address asks for, and the period before it.

import { timeFormat } from "../format.js";
import { DAY, dayOf, HOUR, midnightOf } from "./calendar.js";

/** @typedef {import("./calendar.js").Calendar} Calendar */
/** @typedef {"hour" | "day" | "week" | "month"} Interval */
/** `back` gives the time that answers to one of the span in the period before.
 * @typedef {{ from: Date, to: Date, back: (time: Date) => Date }} Span */
/**
 * @typedef {object} Range
 * @property {string} name A preset, or `custom`.
 * @property {string} label
 * @property {Date} [from] Unset for all time.
 * @property {Date} [to] Excluded.
 * @property {Span} [before]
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

const wallDate = timeFormat({ dateStyle: "medium", timeZone: "UTC" });

/** `from` and `to` are days, and both are included. Throws a sentence if the address asks for no range that can be shown.
 * @param {URLSearchParams} query @param {Calendar} calendar @returns {Range} */
export function rangeOf(query, calendar, now = new Date()) {
  const isCustom = Boolean(query.get("from") || query.get("to"));
  if (isCustom && query.get("range")) throw new Error("The address has both a range and days. Keep one of them.");
  const name = isCustom ? "custom" : query.get("range") || "30d";
  const { label, span } = isCustom ? custom(query, calendar, now) : preset(name, calendar, now);
  const length = span ? (span.to.getTime() - span.from.getTime()) / DAY : Number.NaN;

  /** @type {[Interval, boolean][]} */
  const fitting = [
    ["hour", length < 32],
    ["day", !(length < 1.5 || length > 3700)],
    ["week", !(length < 13.5 || length > 36_600)],
    ["month", !(length < 55.5)],
  ];
  const intervals = fitting.filter(([, fits]) => fits).map(([interval]) => interval);
  const asked = query.get("interval") || (length < 2.5 ? "hour" : length > 200 ? "month" : "day");
  const interval = intervals.find((one) => one === asked);
  if (!interval) throw new Error(`This range cannot be shown by “${asked}”, but by ${intervals.join(" or ")}.`);
  // A period that still runs is compared with as much of the one before.
  const before =
    span && span.from < now
      ? { ...span, from: span.back(span.from), to: span.back(span.to < now ? span.to : now) }
      : undefined;
  return { name, label, from: span?.from, to: span?.to, before, interval, intervals };
}

/** The days of a range, as the address holds them. @param {Range} range @param {Calendar} calendar */
export const daysOf = ({ from = new Date(), to }, { wallOf }) => ({
  from: dayOf(wallOf(from)),
  to: dayOf(wallOf(to ? to.getTime() - 1 : new Date())),
});

/** @param {Calendar} calendar @param {Date} now */
const todayOf = (calendar, now) => Math.floor(calendar.wallOf(now) / DAY) * DAY;

/** With no last day, it runs until today. @param {URLSearchParams} query @param {Calendar} calendar @param {Date} now */
function custom(query, calendar, now) {
  if (!query.get("from")) throw new Error("The address has a last day, and no first one.");
  const [first, last] = [query.get("from"), query.get("to")].map((text) => {
    const day = text ? midnightOf(text) : todayOf(calendar, now);
    if (day === undefined) throw new Error(`The address asks for “${text}”, and there is no such day.`);
    return day;
  });
  if (last < first) throw new Error("The last day in the address is before the first.");
  const label = [...new Set([first, last])].map((day) => wallDate(new Date(day))).join(" – ");
  return { label, span: days(first, last + DAY, calendar) };
}

/** @param {string} name @param {Calendar} calendar @param {Date} now @returns {{ label: string, span?: Span }} */
function preset(name, calendar, now) {
  const [today, label] = [todayOf(calendar, now), PRESETS[name]];
  if (name === "all") return { label };
  if (name === "today") return { label, span: days(today, today + DAY, calendar) };
  if (name === "yesterday") return { label, span: days(today - DAY, today, calendar) };
  if (name === "24h") {
    const end = now.getTime() - (calendar.wallOf(now) % HOUR) + HOUR;
    return {
      label,
      span: { from: new Date(end - DAY), to: new Date(end), back: (time) => new Date(time.getTime() - DAY) },
    };
  }
  if (name === "12m") {
    const [year, month] = [new Date(today).getUTCFullYear(), new Date(today).getUTCMonth()];
    /** @param {Date} time */
    const back = (time) => {
      const wall = new Date(calendar.wallOf(time));
      return calendar.instantOf(wall.setUTCFullYear(wall.getUTCFullYear() - 1));
    };
    return { label, span: { ...days(Date.UTC(year, month - 11), today + DAY, calendar), back } };
  }
  if (!/^[1-9]\d{0,3}d$/.test(name)) throw new Error(`The address asks for the range “${name}”, which is not known.`);
  const length = Number.parseInt(name, 10);
  return {
    label: length > 1 ? `Last ${length} days` : "Today",
    span: days(today - (length - 1) * DAY, today + DAY, calendar),
  };
}

/** By the calendar, since a day can have 23 or 25 hours.
 * @param {number} first @param {number} end @param {Calendar} calendar @returns {Span} */
function days(first, end, { wallOf, instantOf }) {
  /** A day that begins at one o'clock answers to a whole day too. @param {Date} time */
  const back = (time) => {
    const midnight = Math.floor(wallOf(time) / DAY) * DAY;
    return instantOf((instantOf(midnight).getTime() === time.getTime() ? midnight : wallOf(time)) - (end - first));
  };
  return { from: instantOf(first), to: instantOf(end), back };
}
