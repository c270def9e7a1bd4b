// The rules of a link, in the order in which they are tried.

import { ApiError } from "../api.js";
import { button, iconButton } from "../ui/buttons.js";
import { fill, h } from "../ui/dom.js";
import { field, input, urlInput } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { menuButton } from "../ui/menu.js";
import { CONDITIONS } from "./conditions.js";
import { leftAfter, percentFor, rounded, shareOf } from "./shares.js";

const MAX_RULES = 50;

/** @param {Rule[]} initial */
export function ruleEditor(initial) {
  const list = h("div", "stack");
  const add = button([icon("plus"), "Add a rule"], () => {
    cards.push(card({ url: "" }, 100, move));
    draw();
    cards.at(-1)?.element.querySelector("input")?.focus();
  });
  const cards = initial.map((rule, n) => card(rule, leftAfter(initial.slice(0, n), rule.when ?? {}), move));
  const rest = h("p", { class: "hint", "aria-live": "polite" });

  /** @param {HTMLElement} element @param {number | null} by Null removes it. */
  function move(element, by) {
    const focused = /** @type {HTMLElement} */ (document.activeElement);
    const at = cards.findIndex((one) => one.element === element);
    const taken = cards.splice(at, 1);
    if (by !== null) cards.splice(Math.max(0, at + by), 0, ...taken);
    draw();
    (focused.checkVisibility() ? focused : add).focus();
  }

  function draw() {
    fill(
      list,
      cards.map((one) => one.element),
    );
    for (const [n, one] of cards.entries()) one.place(n, cards.length);
    list.hidden = !cards.length;
    add.disabled = cards.length >= MAX_RULES;
    showShares();
  }

  /** Each share depends on the rules before it. */
  function value() {
    /** @type {Rule[]} */
    const rules = [];
    for (const one of cards) rules.push(one.value(rules));
    return rules;
  }

  function showShares() {
    const rules = value();
    for (const [n, one] of cards.entries()) one.showShare(rules[n], leftAfter(rules.slice(0, n), rules[n].when ?? {}));
    const left = rounded(leftAfter(rules, {}));
    const whom = rules.some((rule) => Object.keys(rule.when ?? {}).length)
      ? "the visitors that no condition fits"
      : "the visitors";
    rest.textContent = rules.length ? `The main destination gets ${left}% of ${whom}.` : "";
  }

  // A click may remove a condition or one of its values.
  for (const type of ["input", "click", "keyup"]) list.addEventListener(type, showShares);
  draw();
  const about = h("p", "hint", "The first rule that fits a visitor wins. Everyone else goes to the destination.");
  return {
    element: [about, list, rest, h("div", "actions", add)],
    value,
    /** Throws for what would be saved as something else than the form shows. */
    check() {
      const rules = value();
      for (const [n, one] of cards.entries()) one.check(leftAfter(rules.slice(0, n), rules[n].when ?? {}));
    },
  };
}

/** `leftAtFirst` is the share that reached the rule as it was stored.
 * @param {Rule} rule @param {number} leftAtFirst @param {(element: HTMLElement, by: number | null) => void} move */
function card(rule, leftAtFirst, move) {
  const url = urlInput("", rule.url, { required: true });
  const name = input("", rule.name, { maxlength: 100, placeholder: "Optional" });
  const shareAtFirst = rule.percent == null ? "" : String(shareOf(rule.percent, leftAtFirst));
  const percent = input("", shareAtFirst, { type: "number", min: 0, max: 100, step: "any", placeholder: "All" });
  const outcome = h("p", "hint");
  const [heading, conditions] = [h("strong"), h("div", "stack conditions")];
  /** @type {Map<string, import("./conditions.js").Control>} */
  const controls = new Map();
  let path = "";

  /** Names each control as the API will name it in an error. */
  function rename() {
    [url.name, name.name, percent.name] = [`${path}.url`, `${path}.name`, `${path}.percent`];
    for (const [kind, { element }] of controls) {
      for (const box of element.querySelectorAll("input")) box.name = `${path}.when.${kind}`;
    }
    adding.hidden = controls.size === Object.keys(CONDITIONS).length;
  }

  /** @param {string} kind @param {unknown} [value] */
  function addCondition(kind, value) {
    const { label, control } = CONDITIONS[kind];
    const made = control(label, value);
    const remove = iconButton("close", `Remove the condition ${label}`, () => {
      controls.delete(kind);
      row.remove();
      rename();
      adding.focus();
    });
    const row = h("div", "condition", made.element, remove);
    controls.set(kind, made);
    conditions.append(row);
    rename();
    return row;
  }

  const adding = menuButton({ class: "button small" }, [icon("plus"), "Add a condition"], () =>
    Object.entries(CONDITIONS).map(
      ([kind, { label }]) =>
        !controls.has(kind) && { label, icon: "plus", run: () => addCondition(kind).querySelector("input")?.focus() },
    ),
  );
  for (const [kind, value] of Object.entries(rule.when ?? {})) addCondition(kind, value);

  const up = iconButton("earlier", "Try this rule earlier", () => move(element, -1));
  const down = iconButton("later", "Try this rule later", () => move(element, 1));
  /** @type {HTMLElement} */
  const element = h(
    "div",
    { class: "rule stack", role: "group" },
    h(
      "div",
      "rule-head",
      heading,
      up,
      down,
      iconButton("trash", "Remove this rule", () => move(element, null)),
    ),
    h(
      "div",
      "columns rule-columns",
      field("Send to", url),
      field("Name in analytics", name),
      field("Share (%)", percent),
    ),
    conditions,
    outcome,
    h("div", "actions", adding),
  );
  return {
    element,
    /** @param {number} n @param {number} total */
    place(n, total) {
      path = `rules[${n}]`;
      heading.textContent = element.ariaLabel = `Rule ${n + 1}`;
      [up.hidden, down.hidden] = [n === 0, n === total - 1];
      rename();
    },
    /** @param {Rule[]} earlier @returns {Rule} */
    value(earlier) {
      const when = Object.fromEntries(
        [...controls].map(([kind, { value }]) => [kind, value()]).filter(([, value]) => value),
      );
      const left = leftAfter(earlier, when);
      // A share that is shown rounded must not drift.
      const isUntouched = percent.value === shareAtFirst && left === leftAtFirst;
      const share = isUntouched ? rule.percent : percent.value ? percentFor(Number(percent.value), left) : undefined;
      return { name: name.value.trim() || undefined, url: url.value, percent: share, when };
    },
    /** @param {Rule} own @param {number} left */
    showShare(own, left) {
      const share = shareOf(own.percent ?? 100, left);
      const whom = Object.keys(own.when ?? {}).length ? "the visitors that fit" : "all visitors";
      outcome.className = share ? "hint" : "notice warn";
      outcome.textContent = share
        ? `It gets ${share}% of ${whom}.`
        : "This rule is never used: no visitor is left for it.";
    },
    /** @param {number} left */
    check(left) {
      for (const [kind, control] of controls) {
        const fault = control.value() ? control.fault?.() : "Choose something, or remove this condition.";
        if (fault) throw ApiError.inField(`${path}.when.${kind}`, fault);
      }
      // Thirds, as whole percents, add up to a little more than all.
      if (Number(percent.value) > left + 1) {
        throw ApiError.inField(`${path}.percent`, `The rules before this one leave only ${rounded(left)}%.`);
      }
    },
  };
}
