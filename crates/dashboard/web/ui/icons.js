// Line icons on a grid of 20.

import { svg } from "./dom.js";

/** @param {number} x @param {number} y @param {number} r */
const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

/** @param {number} x @param {number} y @param {number} width @param {number} height */
const box = (x, y, width, height, r = 2) =>
  `M${x + r} ${y}h${width - 2 * r}q${r} 0 ${r} ${r}v${height - 2 * r}q0 ${r} ${-r} ${r}` +
  `h${2 * r - width}q${-r} 0 ${-r} ${-r}v${2 * r - height}q0 ${-r} ${r} ${-r}`;

const PATHS = {
  alert: `${ring(10, 10, 7.5)}M10 6.2v4.3M10 13.6v.1`,
  arrow: "M4 10h12M11.5 5.5 16 10l-4.5 4.5",
  back: "M16 10H4M8.5 5.5 4 10l4.5 4.5",
  ban: `${ring(10, 10, 7.5)}M4.8 4.8l10.4 10.4`,
  branch: "M10 17v-5.5L4.5 5M10 11.5 15.5 5M4 8.5v-4h4M16 8.5v-4h-4",
  chart: "M4.5 16.5v-5M10 16.5v-13M15.5 16.5V8",
  check: "M4.5 10.5 8.3 14.3 15.5 6",
  clock: `${ring(10, 10, 7.5)}M10 6v4l2.8 1.8`,
  close: "M5.5 5.5l9 9M14.5 5.5l-9 9",
  copy: `${box(7, 7, 10, 10)}M13 4.5q0-1.5-1.8-1.5H5Q3 3 3 5v6.2Q3 13 4.5 13`,
  desktop: `${box(2.5, 3.5, 15, 10)}M7 17h6M10 13.5V17`,
  down: "M6 8l4 4 4-4",
  download: "M10 3v9.5M6 9l4 4 4-4M3.5 14v1q0 2 2 2h9q2 0 2-2v-1",
  earlier: "M10 16V4M5.5 8.5 10 4l4.5 4.5",
  edit: "M3.5 16.5l.8-3.6 9-9q1.4-1.2 2.8 0 1.2 1.4 0 2.8l-9 9zM12 5.2 14.8 8",
  exit: "M8 3.5H5.5q-2 0-2 2v9q0 2 2 2H8M8.5 10H17M13.5 6.5 17 10l-3.5 3.5",
  file: "M11.5 2.5h-5q-2 0-2 2v11q0 2 2 2h7q2 0 2-2v-9zM11.5 2.5v4h4M7.5 11h5M7.5 14h3",
  globe: `${ring(10, 10, 7.5)}M2.5 10h15M10 2.5q-6.5 7.5 0 15 6.5-7.5 0-15`,
  key: `${ring(6.5, 13.5, 3.5)}M9 11l7.5-7.5M14 6l2.3 2.3M11.7 8.3l1.6 1.6`,
  later: "M10 4v12M5.5 11.5 10 16l4.5-4.5",
  leads: "M5 4v5q0 3 3 3h8M12.5 8.5 16 12l-3.5 3.5",
  link: "M7.8 12.2l4.4-4.4M9 5.6l1.4-1.4a3.8 3.8 0 0 1 5.4 5.4L14.4 11M11 14.4l-1.4 1.4a3.8 3.8 0 0 1-5.4-5.4L5.6 9",
  lock: `${box(4, 9, 12, 8)}M6.8 9V6.2a3.2 3.2 0 0 1 6.4 0V9`,
  mobile: `${box(5.5, 2.5, 9, 15)}M9.2 14.7h1.6`,
  moon: "M16.8 11.8A7 7 0 1 1 8.2 3.2a6.2 6.2 0 0 0 8.6 8.6",
  more: `${ring(4.5, 10, 0.6)}${ring(10, 10, 0.6)}${ring(15.5, 10, 0.6)}`,
  pause: "M7 4.5v11M13 4.5v11",
  people: `${ring(7.5, 7, 2.7)}M2.5 16c.4-2.6 2.3-4 5-4s4.6 1.4 5 4M13 4.6a2.7 2.7 0 0 1 0 4.8M15 12.5c1.4.6 2.2 1.8 2.5 3.5`,
  person: `${ring(10, 7, 3.2)}M4 17c.5-3 2.8-4.5 6-4.5s5.5 1.5 6 4.5`,
  play: "M6.5 4.2v11.6L15.5 10z",
  plus: "M10 4.5v11M4.5 10h11",
  qr: `${box(3, 3, 5.5, 5.5, 1)}${box(11.5, 3, 5.5, 5.5, 1)}${box(3, 11.5, 5.5, 5.5, 1)}M11.5 11.5h2.7v2.7H17V17M11.5 17v-.1M17 11.5v.1`,
  search: `${ring(9, 9, 5.5)}M13.2 13.2 17 17`,
  sliders: `M3 6h7M14.5 6H17M3 14h2.5M10 14h7${ring(12.2, 6, 2.2)}${ring(7.8, 14, 2.2)}`,
  sun: `${ring(10, 10, 3.2)}M10 2.2v1.5M10 16.3v1.5M2.2 10h1.5M16.3 10h1.5M4.5 4.5l1 1M14.5 14.5l1 1M4.5 15.5l1-1M14.5 5.5l1-1`,
  tablet: `${box(3.5, 2.5, 13, 15)}M9.2 14.7h1.6`,
  tag: "M3 4.5Q3 3 4.5 3h5l7 7q1 1.2 0 2.4l-4.1 4.1q-1.2 1-2.4 0l-7-7zM6.8 6.8v.1",
  trash: "M3.5 5.5h13M7.5 5.5V3h5v2.5M5 5.5l.7 10q.1 1.5 1.6 1.5h5.4q1.5 0 1.6-1.5l.7-10",

  upload: "M10 13V3.5M6 7l4-4 4 4M3.5 14v1q0 2 2 2h9q2 0 2-2v-1",
};

/** @typedef {keyof typeof PATHS} Icon */

/** @param {Icon} name */
export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 20 20", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
