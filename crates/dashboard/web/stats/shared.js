// A shared report: live and read-only, for someone who has no account.

import { LOGO } from "../address.js";
import { ApiError, credentials, isAbort, latestOnly, messageOf, post } from "../api.js";
import { card, entryPage, passwordInput } from "../entry/parts.js";
import { bare, dateTime } from "../format.js";
import { button } from "../ui/buttons.js";
import { fill, h } from "../ui/dom.js";
import { field, form, select, submit } from "../ui/form.js";
import { failure, skeleton } from "../ui/states.js";
import { conversions } from "./conversions.js";
import { DIMENSIONS } from "./dimensions.js";
import { overview } from "./overview.js";
import { plainPanel } from "./panels.js";
import { PRESETS } from "./range.js";
import { restAfter } from "./refresh.js";
import { loadReport } from "./report.js";
import { viewOf } from "./view.js";

const REFRESH_MS = 15_000;
/** What a password earned, so that a reload does not ask again. */
const PASS = "firn.pass";

/** @param {string} token */
export async function sharedPage(token) {
  const pass = sessionStorage.getItem(PASS);
  try {
    show(await post("shares/open", { token: token && pass?.startsWith(token) ? pass : token }));
  } catch (error) {
    if (error instanceof ApiError && error.code === "password_required") return askForPassword(token);
    entryPage("This report cannot be shown", card(h("p", null, messageOf(error))));
  }
}

/** @param {string} token */
function askForPassword(token) {
  const password = passwordInput("password", "current");
  async function open() {
    const report = await post("shares/open", { token, password: password.value });
    sessionStorage.setItem(PASS, report.token);
    show(report);
  }
  entryPage("A shared report", card(form(open, field("Password", password), submit("Open the report"))));
}

/** @param {Schemas["OpenedReport"]} report */
function show({ token, short_url, title, tag }) {
  Object.assign(credentials, { key: token, onRefused: () => location.reload() });
  const [name, page] = [title ?? tag ?? bare(short_url ?? ""), new AbortController().signal];
  const asked = new URLSearchParams(location.search).get("range") ?? "";
  const range = select("range", Object.entries(PRESETS), Object.hasOwn(PRESETS, asked) ? asked : "30d", {
    "aria-label": "Range",
  });
  const [summary, results, lists] = [
    overview(page),
    conversions(),
    Object.keys(DIMENSIONS)
      .filter((one) => one !== "referrer")
      .map((one) => plainPanel(one)),
  ];
  const [body, state, nextSignal] = [h("div", "report", skeleton(5)), h("p", "hint"), latestOnly(page)];

  async function follow() {
    const signal = nextSignal();
    for (let isFirst = true; !signal.aborted; isFirst = false) {
      const started = performance.now();
      try {
        const view = { ...viewOf(new URLSearchParams({ range: range.value })), hasTop: false, misses: undefined };
        const report = await loadReport(view, signal);
        summary.show(report);
        results.show(report);
        for (const list of lists) list.show(report.stats);
        if (!summary.element.parentNode)
          fill(
            body,
            summary.element,
            results.element,
            h(
              "div",
              "panels",
              lists.map((list) => list.element),
            ),
          );
        state.textContent = `${PRESETS[range.value]}, as of ${dateTime(new Date())}`;
      } catch (error) {
        if (isAbort(error)) return;
        if (isFirst) fill(body, h("div", "card", failure(error, follow)));
      }
      await restAfter(started, REFRESH_MS);
    }
  }
  range.addEventListener("change", () => {
    history.replaceState(null, "", `?range=${range.value}${location.hash}`);
    follow();
  });

  document.title = `${name} · Report`;
  const about = tag ? "The links with this tag" : title && bare(short_url ?? "");
  const head = h(
    "div",
    "page-head",
    h("div", null, h("h1", null, name), about && h("p", null, about), state),
    h(
      "div",
      "toolbar",
      range,
      button("Print", () => print()),
    ),
  );
  const foot = h(
    "p",
    "hint line made-with",
    h("img", { src: LOGO, alt: "", width: 16, height: 16 }),
    "Counted by Firn",
  );
  fill(document.body, h("main", "shared", head, body, foot), h("div", { id: "toasts", role: "status" }));
  follow();
}
