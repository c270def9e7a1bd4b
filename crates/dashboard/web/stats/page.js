// Analytics for a link, a tag, a domain or everything.

import { href, hrefWith } from "../address.js";
import { isAbort, latestOnly, linkOf, messageOf, tagNames } from "../api.js";
import { ZONE } from "../format.js";
import { linkHead } from "../links/head.js";
import { scopeFilters } from "../links/scope.js";
import { fill, h } from "../ui/dom.js";
import { pageHead } from "../ui/layout.js";
import { empty, failure, skeleton } from "../ui/states.js";
import { conversions } from "./conversions.js";
import { exportMenu } from "./export.js";
import { moreMenu } from "./more.js";
import { overview } from "./overview.js";
import { panels } from "./panels.js";
import { restAfter } from "./refresh.js";
import { loadReport } from "./report.js";
import { filterChips, rangePicker } from "./toolbar.js";
import { viewOf } from "./view.js";

/** After this long with no answer, the figures are no longer called live. */
const LATE_MS = 3000;

/** @param {View} view */
export async function statsPage(view) {
  const link = view.query.get("code") ? await linkOf(view) : undefined;
  const scope = link ? undefined : scopeFilters();
  if (scope) tagNames(view.signal).then(scope.setTags, () => scope.setTags([]));
  const [picker, chips] = [rangePicker(), h("div", "filters")];
  const [summary, results, lists] = [overview(view.signal), conversions(), panels()];
  const [body, live] = [h("div", "report", skeleton(5)), h("span", "live")];
  const nextSignal = latestOnly(view.signal);
  /** @type {import("./report.js").Report | undefined} */
  let shown;

  /** @param {URLSearchParams} query */
  async function follow(query) {
    const signal = nextSignal();
    scope?.show(query);
    fill(chips);
    const wayOut = h(
      "a",
      { class: "button", href: href("analytics", { code: link?.code, domain: link?.domain }) },
      "Show everything",
    );
    try {
      picker.show(viewOf(query));
    } catch (error) {
      [shown, body.ariaBusy, live.textContent] = [undefined, null, ""];
      return fill(
        body,
        h(
          "div",
          { class: "card", role: "alert" },
          empty("alert", "This view cannot be shown", messageOf(error), wayOut),
        ),
      );
    }
    // So that whoever is sent the address sees the same days.
    if (!query.get("tz")) history.replaceState(history.state, "", hrefWith({ tz: ZONE }));
    fill(chips, filterChips(query));
    // The old lists stay until the new ones are here, and a click in them must add to the new view.
    if (shown) lists.show(shown);
    body.ariaBusy = "true";
    for (let isFirst = true; !signal.aborted; isFirst = false) {
      const started = performance.now();
      const late = setTimeout(() => setLive("Waiting for the server…"), LATE_MS);
      try {
        shown = await loadReport(viewOf(query), signal);
        summary.show(shown);
        results.show(shown);
        lists.show(shown);
        if (!summary.element.parentNode) fill(body, summary.element, results.element, lists.element);
        setLive("Live");
      } catch (error) {
        if (isAbort(error)) return;
        setLive("Reconnecting…");
        // Figures that were right a moment ago are better than none.
        if (isFirst) {
          shown = undefined;
          fill(
            body,
            h(
              "div",
              "card",
              failure(error, () => follow(query), wayOut),
            ),
          );
        }
      } finally {
        clearTimeout(late);
      }
      body.ariaBusy = null;
      await restAfter(started);
    }
  }

  /** @param {string} state */
  function setLive(state) {
    live.textContent = state;
    live.className = state === "Live" ? "live on" : "live";
  }

  view.follow(follow);
  follow(view.query);
  return [
    link ? linkHead(link, "analytics") : pageHead("Analytics"),
    h(
      "div",
      "toolbar",
      picker.elements,
      scope?.elements,
      h(
        "div",
        "actions apart-left",
        live,
        exportMenu(() => viewOf(new URLSearchParams(location.search))),
        moreMenu(),
      ),
    ),
    chips,
    body,
  ];
}
