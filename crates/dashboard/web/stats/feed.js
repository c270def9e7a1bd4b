// The feed's newest clicks, as they come.

import { linkHref } from "../address.js";
import { api, isAbort, messageOf } from "../api.js";
import { timeFormat } from "../format.js";
import { button } from "../ui/buttons.js";
import { fill, h } from "../ui/dom.js";
import { pageHead, table } from "../ui/layout.js";
import { empty } from "../ui/states.js";
import { valueName } from "./dimensions.js";
import { nameOf } from "./panels.js";
import { restAfter } from "./refresh.js";

const SHOWN = 100;
const REFRESH_MS = 2000;
const clock = timeFormat({ dateStyle: "medium", timeStyle: "medium" });

/** @typedef {Schemas["SingleClick"]} Click */

/** @param {View} view */
export async function feedPage({ query, signal }) {
  const subject = Object.fromEntries(["code", "tag", "domain"].map((name) => [name, query.get(name)]));
  const [list, live] = [h("div"), h("span", "live on", "Live")];
  let [cursor, isPaused] = ["", false];
  /** @type {Click[]} */
  let clicks = [];

  /** The cursor comes first, so that no click falls between the two. */
  async function skipToNewest() {
    cursor = (await api("stats/feed", { params: { ...subject, cursor: "now" }, signal })).next_cursor;
    clicks = (await api("stats/clicks", { params: { ...subject, limit: SHOWN }, signal })).items;
  }
  function draw() {
    const headings = ["When", "Link", "From", "Country", "Device", "Browser"];
    fill(
      list,
      clicks.length
        ? table(headings, clicks.map(cells))
        : empty("clock", "No clicks yet", "Each appears here within seconds."),
    );
  }
  async function follow() {
    for (let started = performance.now(); !signal.aborted; ) {
      await restAfter(started, REFRESH_MS);
      started = performance.now();
      if (isPaused) continue;
      try {
        /** @type {Schemas["Feed"]} */
        const page = await api("stats/feed", { params: { ...subject, cursor, limit: SHOWN }, signal });
        const fresh = page.items.filter(({ id }) => clicks.every((known) => known.id !== id));
        [cursor, clicks] = [page.next_cursor, [...fresh.reverse(), ...clicks].slice(0, SHOWN)];
        if (page.items.length >= SHOWN) await skipToNewest();
        if (page.items.length) draw();
        Object.assign(live, { className: "live on", textContent: "Live", title: "" });
      } catch (error) {
        if (!isAbort(error))
          Object.assign(live, { className: "live", textContent: "Reconnecting…", title: messageOf(error) });
      }
    }
  }
  await skipToNewest();
  draw();
  follow();

  const pause = button("Pause", () => {
    isPaused = !isPaused;
    [pause.textContent, live.hidden] = [isPaused ? "Go on" : "Pause", isPaused];
  });
  const whose = subject.code ? ` on /${subject.code}` : subject.tag ? ` with the tag ${subject.tag}` : "";
  const about = [
    `The latest ${SHOWN} clicks${whose}. A program gets every one with `,
    h("code", null, "firn clicks --follow"),
    ".",
  ];
  return [pageHead("Live clicks", live, pause), h("div", "card", h("div", "card-head", h("p", "hint", about)), list)];
}

/** @param {Click} click */
const cells = ({ at, code, domain, bot, referrer, country, device, browser }) => [
  h("div", "line wraps", clock(at), bot && h("span", "badge", "Bot")),
  code ? h("a", { href: linkHref("analytics", { code, domain }) }, nameOf({ code, domain })) : "Gone",
  ...Object.entries({ referrer, country, device, browser }).map(([dimension, value]) => valueName(dimension, value)),
];
