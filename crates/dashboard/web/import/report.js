// What an import did, or would do.

import { bare, count, number } from "../format.js";
import { changeList } from "../links/history.js";
import { button } from "../ui/buttons.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { table } from "../ui/layout.js";
import { notice } from "../ui/states.js";
import { COLUMNS, inOptionWords } from "./options.js";
import { saveRejected } from "./rejected.js";

const ROWS_SHOWN = 100;

/** @type {Record<string, [label: string, tone: string]>} */
const OUTCOMES = { rejected: ["Rejected", "wrong"], conflict: ["Code taken", "warn"], skipped: ["Skipped", ""] };

/** Such as "Import 2 links and update 1 link". It is empty if nothing changes.
 * @param {ImportReport} report @param {string} importing @param {string} updating */
export function workOf({ created, updated }, importing, updating) {
  const parts = [
    created && `${importing} ${count(created, "link")}`,
    updated && `${created ? updating.toLowerCase() : updating} ${count(updated, "link")}`,
  ];
  return parts.filter(Boolean).join(" and ");
}

/** @param {ImportReport} report */
export function reportCard(report) {
  const { dry_run: isDry, created, problems, new_domains: domains, ignored_columns: ignored } = report;
  const figures = Object.entries({
    [isDry ? "New" : "Imported"]: created,
    "Already here": report.existing,
    "Code taken": report.conflicts,
    Rejected: report.rejected,
    Skipped: report.skipped,
  });
  const offer = report.updated
    ? workOf(report, "This would import", "This would update").replace("and this would", "and")
    : created && `${count(created, "link")} can be imported`;
  const title = isDry
    ? offer || "There is nothing new to import"
    : workOf(report, "Imported", "Updated") || "Imported 0 links";
  const columns = Object.entries(report.columns).map(([name, heading]) =>
    h(
      "span",
      "badge",
      h("span", "clip", heading),
      icon("arrow"),
      COLUMNS[name] ?? name[0].toUpperCase() + name.slice(1).replaceAll("_", " ").replace("url", "URL"),
    ),
  );
  return h(
    "section",
    { class: "card", "aria-label": "Report" },
    h(
      "div",
      "padded",
      h("h2", null, title),
      h("p", "hint", `${count(report.rows, "row")}, read as ${report.format}.`, isDry && " Nothing has changed yet."),
    ),
    h(
      "dl",
      "figures five",
      figures.map(([label, figure]) =>
        h("div", null, h("dt", null, label), h("dd", null, h("strong", null, number(figure)))),
      ),
    ),
    h(
      "div",
      "padded stack",
      h("div", "line wraps", columns, ignored.length > 0 && h("span", "hint", `Not used: ${ignored.join(", ")}`)),
      domains.length > 0 &&
        notice(`${isDry ? "This adds" : "This added"} ${count(domains.length, "domain")}: ${domains.join(", ")}.`),
      report.notes.map((note) => notice(inOptionWords(note))),
    ),
    Boolean(report.updated) && updatedRows(report),
    problems.length > 0 && problemRows(problems, isDry),
  );
}

/** @param {ImportReport} report */
function updatedRows({ updated = 0, updates = [], dry_run: isDry }) {
  return [
    h("div", "card-head", h("h3", null, `${count(updated, "link")} ${isDry ? "will change" : "changed"}`)),
    h(
      "ol",
      "padded timeline",
      updates.map(({ short_url, changes }) => h("li", null, h("strong", null, bare(short_url)), changeList(changes))),
    ),
    updated > updates.length && h("p", "hint padded", `These are the first ${number(updates.length)}.`),
  ];
}

/** @param {ImportRow[]} problems @param {boolean} isDry */
function problemRows(problems, isDry) {
  const save = () => saveRejected(problems);
  const cells = (/** @type {ImportRow} */ row) => [
    number(row.line),
    h("span", `badge ${OUTCOMES[row.outcome][1]}`, OUTCOMES[row.outcome][0]),
    row.old ?? row.code ?? row.url,
    inOptionWords(row.reason ?? ""),
  ];
  const title = `${count(problems.length, "row")} ${isDry ? "will be" : problems.length === 1 ? "was" : "were"} left out`;
  return [
    h(
      "div",
      "card-head",
      h("h3", null, title),
      problems.some((row) => row.original) && button([icon("download"), "Download as CSV"], save, "small"),
    ),
    table(["Line", "Outcome", "Link", "Reason"], problems.slice(0, ROWS_SHOWN).map(cells)),
    problems.length > ROWS_SHOWN &&
      h("p", "hint padded", `These are the first ${ROWS_SHOWN}. The download has all that can be mended.`),
  ];
}
