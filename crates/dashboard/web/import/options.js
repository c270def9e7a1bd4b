// What a file may not say about itself.

import { ZONE } from "../format.js";
import { domainChoices, session } from "../session.js";
import { h } from "../ui/dom.js";
import { asOptions, checkbox, field, input, select } from "../ui/form.js";
import { section } from "../ui/layout.js";

/** @type {Record<string, string>} */
export const COLUMNS = {
  url: "Destination",
  code: "Code",
  title: "Title",
  tags: "Tags",
  created_at: "Created",
  clicks: "Clicks",
};

/** @type {Record<string, string>} */
const FLAGS = {
  domain: "Put links on",
  "date-order": "Dates",
  delimiter: "Separator",
  encoding: "Encoding",
  sheet: "Sheet",
  column: "Columns",
  "ignore-extra-cells": "Ignore cells beyond the last heading",
};

/** The server's advice names the flags of `firn import`, and here they are options. @param {string} text */
export const inOptionWords = (text) =>
  text
    .replace("--date-order dmy or --date-order mdy", "--date-order")
    .replace(/--column (\w+)=(\w*)/g, (_, name, column) =>
      COLUMNS[name] && column ? `“${COLUMNS[name]} column”: ${column}` : `“Other columns”: ${name}=${column}`,
    )
    .replace(/(?<=\. )--timezone/, "The option “Zone of times that name none”")
    .replace(/(?<=^|\s)--([a-z-]+)/g, (flag, name) =>
      Object.hasOwn(FLAGS, name) ? `the option “${FLAGS[name]}”` : flag,
    );

export function importOptions() {
  /** @type {[string, string]} */
  const detect = ["", "Detect"];
  const domain = select("domain", [["", "As in the file"], ...domainChoices()]);
  const order = select("date_order", [detect, ["dmy", "Day first: 31/12/2026"], ["mdy", "Month first: 12/31/2026"]]);
  const zone = select("timezone", asOptions([...new Set([ZONE, "UTC", ...Intl.supportedValuesOf("timeZone")])]));
  const separators = Object.entries({
    comma: "Comma",
    semicolon: "Semicolon",
    tab: "Tab",
    pipe: "Vertical bar",
    none: "None: one URL a line",
  });
  const delimiter = select("delimiter", [detect, ...separators]);
  const encoding = input("encoding", "", { placeholder: "Detect" });
  const sheet = input("sheet", "", { placeholder: "The first with links" });
  const extra = checkbox("ignore_extra_cells", "Ignore cells beyond the last heading", false);
  const headings = h("datalist", { id: "headings" });
  const columns = Object.keys(COLUMNS).map((name) =>
    input("columns", "", { list: headings.id, placeholder: "Detect", "data-field": name }),
  );

  const others = input("columns", "", { placeholder: "expires_at=Valid until, domain=3" });

  const update = checkbox(
    "update",
    "Update the links that are here already",
    false,
    "For an export that you have edited. Only fields with a column in the file change.",
  );

  const content = [
    update.element,
    h(
      "div",
      "columns three",
      field("Put links on", domain),
      field("Dates", order),
      field("Zone of times that name none", zone),
      field("Separator", delimiter),
      field("Encoding", encoding, "Such as windows-1251 or shift_jis."),
      field("Sheet", sheet),
    ),
    h("p", "hint", h("strong", null, "Columns. "), "If one was not recognised, give its heading or its number."),
    h(
      "div",
      "columns three",
      Object.values(COLUMNS).map((label, n) => field(`${label} column`, columns[n])),
    ),
    field("Other columns", others),
    headings,
    extra.element,
  ];
  return {
    element: h(
      "fieldset",
      null,
      section("sliders", "Options", "Updating, the domain, dates and columns", false, content),
    ),
    /** @param {ImportReport} report */
    offer: (report) =>
      headings.replaceChildren(
        ...[...Object.values(report.columns), ...report.ignored_columns].map((value) => h("option", { value })),
      ),
    /** @returns {Params} */
    value: () => ({
      ...Object.fromEntries(
        [domain, order, zone, delimiter, encoding, sheet].map(({ name, value }) => [name, value.trim()]),
      ),
      default_domain: session.me.domains?.length === 1 && session.me.domains[0],
      update: update.control.checked,
      ignore_extra_cells: extra.control.checked,
      columns: columns
        .filter((box) => box.value.trim())
        .map((box) => `${box.dataset.field}=${box.value}`)
        .concat(others.value.trim() || [])
        .join(","),
    }),
  };
}
