// A card of ranked bars, with a tab for each list.

import { number, percent } from "../format.js";
import { button } from "../ui/buttons.js";
import { dialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";

/** @typedef {{ name: string, detail?: string | null, mark?: Child, amount: number, address?: string }} Bar */
/** With a `total`, each bar shows its share. @typedef {{ tab: string, bars: Bar[], total?: number, advice?: string | false, none?: string, credit?: Stats["places_credit"], rest?: Rest }} Ranking */
/** Fetches the next bars, if there are more. @typedef {() => Promise<{ bars: Bar[], rest?: Rest }>} Rest */

const SHOWN = 7;

/** @param {string} label @param {string} unit @param {number} hue */
export function barCard(label, unit, hue) {
  const [tabs, body] = [h("div", "tabs"), h("div", "panel-body")];
  const element = h(
    "section",
    { class: "card panel", "aria-label": label, "--hue": hue },
    h("div", "panel-head", tabs, h("span", "hint", unit)),
    body,
  );
  /** @type {Ranking[]} */
  let rankings = [];
  let [chosen, drawn] = [0, ""];

  function draw() {
    const { tab, bars, total, advice, credit, rest, none = "No clicks in this range." } = rankings[chosen];
    // Drawing again would take the focus and the pointer's target away for nothing.
    const content = JSON.stringify([chosen, bars, total, advice, Boolean(rest)]);
    if (content === drawn) return;
    drawn = content;
    for (const [n, one] of tabs.querySelectorAll("button").entries()) one.ariaPressed = String(n === chosen);
    const focusable = () => [...body.querySelectorAll("a"), ...body.querySelectorAll("button")];
    const focused = focusable().indexOf(/** @type {HTMLAnchorElement} */ (document.activeElement));
    const showAll = () => dialog(`${label}: ${tab}`, h("div", { "--hue": hue }, growingList(rankings[chosen])));
    fill(
      body,
      bars.length ? list(bars.slice(0, SHOWN), total) : h("p", "hint none", none),
      advice && h("p", "hint none", advice),
      bars.length > SHOWN &&
        button(rest ? "Show more" : `Show ${number(bars.length - SHOWN)} more`, showAll, "quiet small"),
      credit && h("a", { class: "hint credit", href: credit.url, target: "_blank", rel: "noreferrer" }, credit.text),
    );
    focusable()[focused]?.focus({ preventScroll: true });
  }

  return {
    element,
    /** @param {Ranking[]} next None hides the card. */
    show(next) {
      rankings = next;
      element.hidden = !next.length;
      if (!next.length) return;
      /** @param {Ranking} ranking @param {number} n */
      const tab = (ranking, n) => {
        const choose = () => {
          chosen = n;
          draw();
        };
        return next.length > 1
          ? h("button", { type: "button", onclick: choose }, ranking.tab)
          : h("h2", null, ranking.tab);
      };
      if (!tabs.childElementCount) fill(tabs, next.map(tab));
      draw();
    },
  };
}

/** @param {Ranking} ranking */
function growingList({ bars, total, rest }) {
  const element = h("div", "stack");
  /** @param {Bar[]} shown @param {Rest} [next] */
  function draw(shown, next) {
    const more = async () => {
      const page = await next?.();
      draw(shown.concat(page?.bars ?? []), page?.rest);
    };
    fill(element, list(shown, total), next && button("Show more", more, "small"));
  }
  draw(bars, rest);
  return element;
}

/** @param {Bar[]} bars @param {number} [total] */
function list(bars, total) {
  const most = bars.reduce((most, bar) => Math.max(most, bar.amount), 0);
  const row = (/** @type {Bar} */ { name, detail, mark, amount, address }) =>
    h(
      address ? "a" : "div",
      { class: "bar", href: address, title: detail ? `${name} · ${detail}` : name, "--share": amount / most },
      h("span", "bar-name", mark, h("bdi", "clip", name), detail && h("bdi", "hint clip", detail)),
      h("span", "amount", number(amount)),
      total !== undefined && h("span", "share", percent(amount / Math.max(total, amount))),
    );
  return h(
    "ol",
    "bars",
    bars.map((bar) => h("li", null, row(bar))),
  );
}
