// A sheet goes in, and comes back with a short link on each row.

import { send, tagNames } from "../api.js";
import { chosenFile, dropZone, save } from "../files.js";
import { count, number } from "../format.js";
import { guardLeaving, reload } from "../router.js";
import { domainChoices } from "../session.js";
import { button } from "../ui/buttons.js";
import { chips } from "../ui/chips.js";
import { fill, h } from "../ui/dom.js";
import { checkbox, field, form, input, select, submit, timeInput, urlInput } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { pageHead, section } from "../ui/layout.js";
import { notice } from "../ui/states.js";
import { backToLinks } from "./head.js";

const UTM = { utm_source: "Source", utm_medium: "Medium", utm_campaign: "Campaign" };

/** @param {View} view */
export async function sheetPage({ signal }) {
  const [body, knownTags] = [h("div", "stack"), await tagNames(signal)];
  let isSending = false;
  guardLeaving(() => isSending);

  /** @param {File | undefined} file */
  function choose(file) {
    if (!file || isSending) return;
    const [options, outcome] = [sheetOptions(knownTags), h("div", { "aria-live": "polite" })];
    const shorten = async () => {
      isSending = true;
      fill(outcome, notice("Making the links. Keep this tab open."));
      try {
        const response = await send("sheets", { method: "POST", params: options.value(), file, signal, long: true });
        const sheet = await response.blob();
        const download = () => save(`${file.name.replace(/\.\w+$/, "")}-links.csv`, sheet);
        fill(outcome, report(response.headers, download));
        outcome.scrollIntoView({ block: "center" });
        download();
      } catch (error) {
        fill(outcome);
        throw error;
      } finally {
        isSending = false;
      }
    };
    fill(
      body,
      chosenFile(file, reload),
      form(shorten, options.element, outcome, h("div", "actions end save-bar", submit("Make the links"))),
    );
  }
  fill(
    body,
    dropZone(
      "CSV or Excel, of up to 50,000 rows. It comes back with a column short_url. Sending it again gives the same links.",
      choose,
      signal,
    ),
  );
  return [backToLinks(), pageHead("A link for each row"), body];
}

/** @param {string[]} knownTags */
function sheetOptions(knownTags) {
  const url = urlInput("url", "", { placeholder: "Each row’s own URL" });
  const domain = select("domain", domainChoices());
  const tags = chips("tags", [], { suggestions: knownTags, placeholder: "Add a tag" });
  const utm = Object.keys(UTM).map((name) => input(name, ""));
  const [expires, limit] = [
    timeInput("expires_at", null),
    input("max_clicks", "", { type: "number", min: 1, placeholder: "No limit" }),
  ];
  const confirm = checkbox(
    "confirm",
    "Ask visitors to press a button",
    false,
    "For one-time links in e-mail, which scanners would use up.",
  );
  const [column, sheet, encoding] = ["column", "sheet", "encoding"].map((name) =>
    input(name, "", { placeholder: "Detect" }),
  );
  const delimiter = select(
    "delimiter",
    Object.entries({
      "": "Detect",
      comma: "Comma",
      semicolon: "Semicolon",
      tab: "Tab",
      pipe: "Vertical bar",
      none: "None",
    }),
  );
  const element = h(
    "div",
    "editor",
    h(
      "div",
      "card padded stack",
      field("Destination", url, "Leave it empty if the sheet has a column of URLs."),
      h(
        "div",
        "columns",
        field("Domain", domain),
        field("Tags", tags.element, "A tag gives these links one report. Another tag makes another set."),
      ),
    ),
    section(
      "tag",
      "Campaign",
      "UTM parameters, written into each destination",
      false,
      h(
        "div",
        "columns three",
        Object.values(UTM).map((label, n) => field(label, utm[n])),
      ),
    ),
    section("clock", "Availability", "An end or a click limit", false, [
      h("div", "columns", field("Expires", expires.element), field("Click limit", limit)),
      confirm.element,
    ]),
    section(
      "sliders",
      "File",
      "If it is not read as it should be",
      false,
      h(
        "div",
        "columns",
        field("Column of URLs", column, "Its heading or its number."),
        field("Sheet", sheet),
        field("Separator", delimiter),
        field("Encoding", encoding),
      ),
    ),
  );
  /** @param {(HTMLInputElement | HTMLSelectElement)[]} boxes */
  const filled = (boxes) =>
    Object.fromEntries(boxes.map(({ name, value }) => [name, value.trim()]).filter(([, value]) => value));
  function value() {
    const link = {
      ...filled([url, domain, ...utm]),
      tags: tags.value(),
      expires_at: expires.value(),
      max_clicks: limit.value ? Number(limit.value) : null,
      confirm: confirm.control.checked,
    };
    return { ...filled([column, sheet, delimiter, encoding]), link: JSON.stringify(link) };
  }
  return { element, value };
}

/** @param {Headers} headers @param {() => void} download */
function report(headers, download) {
  const [created, existing, kept, problems] = ["Created", "Existing", "Kept", "Problems"].map((name) =>
    Number(headers.get(`Firn-${name}`)),
  );
  const figures = Object.entries({
    "New links": created,
    "Made before": existing,
    "Filled in already": kept,
    "Without a link": problems,
  });
  return h(
    "section",
    { class: "card", "aria-label": "Report" },
    h(
      "div",
      "card-head",
      h("h2", null, "Your sheet is ready"),
      button([icon("download"), "Download again"], download, "small"),
    ),
    h(
      "dl",
      "figures",
      figures.map(([label, figure]) =>
        h("div", null, h("dt", null, label), h("dd", null, h("strong", null, number(figure)))),
      ),
    ),
    problems > 0 &&
      h(
        "div",
        "padded",
        notice(`${count(problems, "row")} got no link. The column short_url_problem says why.`, "warn"),
      ),
  );
}
