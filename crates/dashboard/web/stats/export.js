// The view as CSV. Each file is fetched for the view that the address holds, even while the page still loads it.

import { api, everyItem } from "../api.js";
import { download, saveCsv } from "../files.js";
import { timeFormat } from "../format.js";
import { dialog } from "../ui/dialog.js";
import { icon } from "../ui/icons.js";
import { menuButton } from "../ui/menu.js";
import { notice } from "../ui/states.js";
import { isGrouped, periodsOf } from "./series.js";

/** @typedef {import("./view.js").StatsView} StatsView */

/** @param {() => StatsView} current Throws if the address holds no view. */
export function exportMenu(current) {
  /** @param {string} label @param {(view: StatsView) => unknown} save @returns {import("../ui/menu.js").Item} */
  const item = (label, save) => ({ label, icon: "file", run: () => save(current()) });
  return menuButton({ class: "button" }, [icon("download"), "CSV"], () => [
    item("Clicks over time", saveSeries),
    item("Breakdowns", saveBreakdowns),
    !new URLSearchParams(location.search).get("code") && item("Top links", saveTop),
    item("Single clicks", saveClicks),
  ]);
}

/** @param {StatsView} view */
async function saveSeries(view) {
  const { interval } = view.range;
  const stats = await api("stats", { params: { ...view.question, interval, limit: 1 } });
  const rows = periodsOf(stats, view).map(({ start, clicks, days }) => {
    const time = new Date(view.calendar.wallOf(new Date(start))).toISOString();
    return [interval === "hour" ? time.slice(0, 16).replace("T", " ") : time.slice(0, 10), clicks, days];
  });
  const table = [[interval, "clicks", "days_if_only_a_part"], ...rows];
  saveCsv(
    `clicks-by-${interval}.csv`,
    table.map((row) => row.slice(0, isGrouped(interval) ? 3 : 2)),
  );
  sayIfCut(stats.covers_from, view);
}

/** The page holds fewer values than the file should. @param {StatsView} view */
async function saveBreakdowns(view) {
  /** @type {Stats} */
  const { breakdowns, covers_from } = await api("stats", { params: { ...view.question, interval: "month" } });
  const rows = Object.entries(breakdowns).flatMap(([name, shares]) =>
    shares.map(({ value, clicks }) => [name, value, clicks]),
  );
  saveCsv("breakdowns.csv", [["breakdown", "value", "clicks"], ...rows]);
  sayIfCut(covers_from, view);
}

/** @param {StatsView} view */
async function saveTop({ question }) {
  /** @type {LinkTotal[]} */
  const links = await everyItem("stats/top", undefined, question);
  saveCsv("top-links.csv", [
    ["short_url", "url", "title", "clicks"],
    ...links.map((link) => [link.short_url, link.url, link.title, link.clicks]),
  ]);
}

/** Without bots, like the figure for clicks. @param {StatsView} view */
async function saveClicks(view) {
  const headers = await download("clicks.csv", "stats/clicks", { ...view.question, format: "excel", bot: "false" });
  sayIfCut(headers.get("Firn-Covers-From"), view);
}

/** @param {string | null | undefined} start @param {StatsView} view */
function sayIfCut(start, { range, calendar }) {
  if (!start || (range.from && range.from >= new Date(start))) return;
  const day = timeFormat({ dateStyle: "medium", timeStyle: "short", timeZone: calendar.zone })(start);
  dialog(
    "The file is shorter than the range",
    notice(`It begins on ${day}, because older clicks are no longer kept one by one.`, "warn"),
  );
}
