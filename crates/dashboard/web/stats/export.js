// The view as CSV, with its range and filters.

import { api } from "../api.js";
import { download, saveCsv } from "../files.js";
import { wallClock } from "../format.js";
import { icon } from "../ui/icons.js";
import { menuButton } from "../ui/menu.js";

/** @typedef {import("./report.js").Report} Report */

/** @param {() => Report | undefined} shown */
export function exportMenu(shown) {
  /** @param {string} label @param {(report: Report) => unknown} save @returns {import("../ui/menu.js").Item} */
  const item = (label, save) => ({
    label,
    icon: "file",
    run() {
      const report = shown();
      if (!report) throw new Error("There is nothing to export until the figures have loaded.");
      return save(report);
    },
  });
  return menuButton({ class: "button" }, [icon("download"), "CSV"], () => [
    item("Clicks over time", saveSeries),
    item("Breakdowns", saveBreakdowns),
    shown()?.top !== undefined && item("Top links", saveTop),
    item("Single clicks", ({ question }) => download("clicks.csv", "stats/clicks", { ...question, format: "csv" })),
  ]);
}

/** @param {Report} report */
function saveSeries({ stats, range }) {
  const rows = stats.series.map(({ start, clicks }) => {
    const time = wallClock(new Date(start));
    return [range.interval === "hour" ? time.replace("T", " ") : time.slice(0, 10), clicks];
  });
  saveCsv(`clicks-by-${range.interval}.csv`, [[range.interval, "clicks"], ...rows]);
}

/** The page holds fewer values than the file should. @param {Report} report */
async function saveBreakdowns({ question }) {
  /** @type {Stats} */
  const { breakdowns } = await api("stats", { params: question });
  const rows = Object.entries(breakdowns).flatMap(([name, shares]) =>
    shares.map(({ value, clicks }) => [name, value, clicks]),
  );
  saveCsv("breakdowns.csv", [["breakdown", "value", "clicks"], ...rows]);
}

/** @param {Report} report */
async function saveTop({ question }) {
  /** @type {Page<LinkTotal>} */
  const { items } = await api("stats/top", { params: { ...question, limit: 1000 } });
  saveCsv("top-links.csv", [
    ["short_url", "url", "title", "clicks"],
    ...items.map((link) => [link.short_url, link.url, link.title, link.clicks]),
  ]);
}
