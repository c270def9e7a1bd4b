// Clicks over time. The pointer, a finger or the arrow keys read a point out.

import { compact, count, timeFormat } from "../format.js";
import { fill, h, svg } from "../ui/dom.js";

/** @typedef {import("./range.js").Interval} Interval */
/** @typedef {import("./series.js").Period} Period */
/** With `names`, `earlier` is another link or tag in the same period.
 * @typedef {{ points: Period[], earlier: Period[], interval: Interval, zone: string, isRunning: boolean, names?: string[] }} Series */

const MARGIN = { top: 12, right: 8, bottom: 28, left: 40 };
const ROOM_FOR_A_LABEL = 84;

/** @satisfies {Record<string, Intl.DateTimeFormatOptions>} */
const FORMATS = {
  clock: { hour: "numeric", minute: "2-digit" },
  dayAndMonth: { day: "numeric", month: "short" },
  monthAndYear: { month: "short", year: "numeric" },
  hour: { day: "numeric", month: "short", hour: "numeric", minute: "2-digit" },
  day: { weekday: "short", day: "numeric", month: "short", year: "numeric" },
  month: { month: "long", year: "numeric" },
};

/** @param {keyof typeof FORMATS} name @param {string} zone */
const formatIn = (name, zone) => timeFormat({ ...FORMATS[name], timeZone: zone });

/** A month of the period before may not be one of the calendar. @param {Period} period @param {Series} series */
function nameOf({ start, days }, { interval, zone }, isEarlier = false) {
  const from = formatIn(interval === "month" ? "day" : "dayAndMonth", zone)(start);
  if (days) return `${count(days, "day")} from ${from}`;
  if (interval === "week") return `Week of ${from}`;
  return isEarlier && interval === "month" ? `From ${from}` : formatIn(interval, zone)(start);
}

/** @param {AbortSignal} signal */
export function chart(signal) {
  const [picture, cursor] = [svg("svg", { "aria-hidden": true }), svg("g")];
  const readOut = h("div", { class: "read-out", hidden: true });
  const element = h(
    "div",
    { class: "chart", tabindex: 0, role: "slider", "aria-label": "Clicks over time", "aria-valuemin": 0 },
    picture,
    readOut,
  );
  /** @type {Series} */
  let series = { points: [], earlier: [], interval: "day", zone: "UTC", isRunning: false };
  let scale = scaleOf(series, 0, 0);
  /** @type {number | null} */
  let pointed = null;

  function draw() {
    if (!element.clientWidth) return;
    scale = scaleOf(series, element.clientWidth, element.clientHeight);
    // So that it shrinks to the paper, for which it is not drawn again.
    picture.setAttribute("viewBox", `0 0 ${element.clientWidth} ${element.clientHeight}`);
    fill(picture, axes(series, scale), lines(series, scale), cursor);
    point(pointed);
  }

  /** @param {number | null} wanted */
  function point(wanted) {
    const last = series.points.length - 1;
    pointed = wanted === null || last < 0 ? null : Math.max(0, Math.min(last, wanted));
    readOut.hidden = pointed === null;
    element.ariaValueMax = String(Math.max(0, last));
    element.ariaValueNow = String(pointed ?? 0);
    if (pointed === null) return fill(cursor);
    const [own, earlier] = [series.points[pointed], series.earlier[pointed]];
    const x = scale.x(pointed);
    /** @param {string} style @param {Period} period */
    const row = (style, period) =>
      h(
        "p",
        null,
        h("span", style, series.names?.[Number(period === earlier)] ?? nameOf(period, series, period === earlier)),
        h("strong", null, count(period.clicks, "click")),
      );
    fill(
      cursor,
      svg("path", { class: "guide", d: `M${x} ${MARGIN.top}V${scale.y(0)}` }),
      svg("circle", { cx: x, cy: scale.y(own.clicks), r: 4.5 }),
    );
    fill(
      readOut,
      series.names && h("p", "hint", nameOf(own, series)),
      row("legend", own),
      earlier && row("legend earlier", earlier),
    );
    const other = earlier
      ? `, and ${earlier.clicks} ${series.names ? `for ${series.names[1]}` : "in the period before"}`
      : "";
    element.ariaValueText = `${nameOf(own, series)}: ${count(own.clicks, "click")}${other}`;
    const left = x + 14 + readOut.offsetWidth < element.clientWidth ? x + 14 : x - 14 - readOut.offsetWidth;
    const top = scale.y(own.clicks) < 100 ? scale.y(0) - readOut.offsetHeight - 8 : 8;
    readOut.style.translate = `${Math.max(0, Math.round(left))}px ${Math.round(top)}px`;
  }

  const follow = (/** @type {PointerEvent} */ event) =>
    point(scale.nearest(event.clientX - element.getBoundingClientRect().left));
  element.addEventListener("pointermove", follow);
  element.addEventListener("pointerdown", follow);
  element.addEventListener("pointerleave", (event) => event.pointerType === "touch" || point(null));
  element.addEventListener("focus", () => point(pointed ?? Infinity));
  element.addEventListener("blur", () => point(null));
  element.addEventListener("keydown", (event) => {
    const at = pointed ?? 0;
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: Infinity, Escape: null }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    point(next);
  });
  const resized = new ResizeObserver(draw);
  resized.observe(element);
  signal.addEventListener("abort", () => resized.disconnect());
  return {
    element,
    /** @param {Series} next */
    show(next) {
      series = { ...next, earlier: next.earlier.slice(0, next.points.length) };
      draw();
    },
  };
}

/** @typedef {ReturnType<typeof scaleOf>} Scale */

/** @param {Series} series @param {number} width @param {number} height */
function scaleOf({ points, earlier }, width, height) {
  const most = Math.max(4, ...[...points, ...earlier].map((point) => point.clicks));
  const power = 10 ** Math.floor(Math.log10(most / 4));
  const step = power * ([1, 2, 5].find((factor) => most <= 6 * factor * power) ?? 10);
  const steps = Math.ceil(most / step);
  const [room, gaps] = [width - MARGIN.left - MARGIN.right, points.length - 1];
  return {
    width,
    room,
    ticks: Array.from({ length: steps + 1 }, (_, n) => n * step),
    x: (/** @type {number} */ n) => MARGIN.left + room * (gaps > 0 ? n / gaps : 0.5),
    y: (/** @type {number} */ clicks) =>
      MARGIN.top + (height - MARGIN.top - MARGIN.bottom) * (1 - clicks / (steps * step)),
    nearest: (/** @type {number} */ x) => Math.round(((x - MARGIN.left) / room) * gaps),
  };
}

/** @param {Series} series @param {Scale} scale */
function axes({ points, interval, zone }, { width, room, ticks, x, y }) {
  const isShort = interval === "hour" && points.length < 50;
  const isLong = points.length > { hour: Infinity, day: 366, week: 53, month: 0 }[interval];
  const label = formatIn(isShort ? "clock" : isLong ? "monthAndYear" : "dayAndMonth", zone);
  const least = Math.ceil(points.length / Math.max(2, Math.floor(room / ROOM_FOR_A_LABEL)));
  const every = interval === "hour" && !isShort ? 24 * Math.ceil(least / 24) : least;
  /** @param {number} n */
  const anchor = (n) => (x(n) > width - 24 ? "end" : "middle");
  return [
    ticks.map((tick) => [
      svg("path", { class: "grid", d: `M${MARGIN.left} ${Math.round(y(tick)) + 0.5}H${width - MARGIN.right}` }),
      svg("text", { x: MARGIN.left - 10, y: y(tick) + 4, "text-anchor": "end" }, compact(tick)),
    ]),
    points.map(
      ({ start }, n) =>
        n % every === 0 && svg("text", { x: x(n), y: y(0) + 20, "text-anchor": anchor(n) }, label(start)),
    ),
  ];
}

/** @param {Series} series @param {Scale} scale */
function lines({ points, earlier, isRunning }, { width, x, y }) {
  /** @param {Point[]} some */
  const through = (some, first = 0) =>
    some.map(({ clicks }, n) => `${n ? "L" : "M"}${x(first + n)} ${y(clicks)}`).join("");
  const last = points.length - 1;
  if (![...points, ...earlier].some((point) => point.clicks)) {
    return svg(
      "text",
      { class: "nothing", x: width / 2, y: y(2.5) + 5, "text-anchor": "middle" },
      "No clicks in this range",
    );
  }
  if (last === 0) return svg("circle", { cx: x(0), cy: y(points[0].clicks), r: 4.5 });
  // A part of a period, or one that is still growing, must not read as a fall.
  const [from, to] = [points[0].days ? 1 : 0, isRunning || points[last].days ? last - 1 : last];
  const fade = svg(
    "linearGradient",
    { id: "fade", x2: 0, y2: 1 },
    svg("stop", { "stop-opacity": 0.22 }),
    svg("stop", { offset: 1, "stop-opacity": 0 }),
  );
  return [
    fade,
    svg("path", { class: "earlier", d: through(earlier) }),
    svg("path", { fill: "url(#fade)", d: `${through(points)}V${y(0)}H${x(0)}Z` }),
    svg("path", { class: "own", d: through(points.slice(from, to + 1), from) }),
    from > 0 && svg("path", { class: "own running", d: through(points.slice(0, 2)) }),
    to < last && svg("path", { class: "own running", d: through(points.slice(last - 1), last - 1) }),
  ];
}
