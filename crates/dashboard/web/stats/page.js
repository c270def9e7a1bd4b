// Analytics for a link, a tag, a domain or everything.

import { href } from "../address.js";
import { isAbort, latestOnly, linkOf, tagNames } from "../api.js";
import { linkHead } from "../links/head.js";
import { scopeFilters } from "../links/scope.js";
import { fill, h } from "../ui/dom.js";
import { pageHead } from "../ui/layout.js";
import { failure, skeleton } from "../ui/states.js";
import { exportMenu } from "./export.js";
import { overview } from "./overview.js";
import { panels } from "./panels.js";
import { rangeOf } from "./range.js";
import { loadReport } from "./report.js";
import { filterChips, rangePicker } from "./toolbar.js";

const REFRESH_MS = 5000;
/** A slow report waits this many times as long as it took, so that an open tab cannot keep the store busy. */
const REST_FACTOR = 20;

/** @param {View} view */
export async function statsPage(view) {
  const link = view.query.get("code") ? await linkOf(view) : undefined;
  const scope = link ? undefined : scopeFilters();
  if (scope) tagNames(view.signal).then(scope.setTags, () => scope.setTags([]));
  const [picker, chips] = [rangePicker(), h("div", "filters")];
  const [summary, lists] = [overview(view.signal), panels()];
  const [body, live] = [h("div", "report", skeleton(5)), h("span", "live")];
  const nextSignal = latestOnly(view.signal);
  /** @type {import("./report.js").Report | undefined} */
  let shown;

  /** @param {URLSearchParams} query */
  async function follow(query) {
    const signal = nextSignal();
    picker.show(rangeOf(query));
    scope?.show(query);
    fill(chips, filterChips(query));
    body.ariaBusy = "true";
    for (let isFirst = true; !signal.aborted; isFirst = false) {
      const started = performance.now();
      try {
        shown = await loadReport(query, signal);
        summary.show(shown);
        lists.show(shown);
        if (!summary.element.parentNode) fill(body, summary.element, lists.element);
        setLive(true);
      } catch (error) {
        if (isAbort(error)) return;
        setLive(false);
        // Figures that were right a moment ago are better than none.
        if (isFirst) {
          shown = undefined;
          const wayOut = h("a", { class: "button", href: href("analytics") }, "Show everything");
          fill(
            body,
            h(
              "div",
              "card",
              failure(error, () => follow(query), wayOut),
            ),
          );
        }
      }
      body.ariaBusy = null;
      await pause(Math.max(REFRESH_MS, Math.min(60_000, REST_FACTOR * (performance.now() - started))));
    }
  }

  /** @param {boolean} isLive */
  function setLive(isLive) {
    live.textContent = isLive ? "Live" : "Reconnecting…";
    live.className = isLive ? "live on" : "live";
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
        exportMenu(() => shown),
      ),
    ),
    chips,
    body,
  ];
}

/** It ends only while the tab can be seen, since a hidden one gets no frames. @param {number} milliseconds */
const pause = (milliseconds) =>
  new Promise((resolve) => setTimeout(() => requestAnimationFrame(resolve), milliseconds));
