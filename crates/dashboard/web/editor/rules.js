// The rules of a link, in the order in which they are tried.

import { button, iconButton } from "../ui/buttons.js";
import { fill, h } from "../ui/dom.js";
import { field, input, urlInput } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { menuButton } from "../ui/menu.js";
import { CONDITIONS } from "./conditions.js";

const MAX_RULES = 50;

/** @param {Rule[]} initial */
export function ruleEditor(initial) {
  const list = h("div", "stack");
  const add = button([icon("plus"), "Add a rule"], () => {
    cards.push(card({ url: "" }, move));
    draw();
    cards.at(-1)?.element.querySelector("input")?.focus();
  });
  const cards = initial.map((rule) => card(rule, move));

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
  }

  draw();
  const about = h("p", "hint", "The first rule that fits a visitor wins. Everyone else goes to the destination.");
  return { element: [about, list, h("div", "actions", add)], value: () => cards.map((one) => one.value()) };
}

/** @param {Rule} rule @param {(element: HTMLElement, by: number | null) => void} move */
function card(rule, move) {
  const url = urlInput("", rule.url, { required: true });
  const name = input("", rule.name, { maxlength: 100 });
  const percent = input("", rule.percent, { type: "number", min: 0, max: 100, placeholder: "100" });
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
    h("div", "actions", adding),
  );
  return {
    element,
    /** @param {number} n @param {number} total */
    place(n, total) {
      path = `rules[${n}]`;
      heading.textContent = element.ariaLabel = `Rule ${n + 1}`;
      name.placeholder = `rule-${n + 1}`;
      [up.hidden, down.hidden] = [n === 0, n === total - 1];
      rename();
    },
    /** @returns {Rule} */
    value: () => ({
      name: name.value.trim() || undefined,
      url: url.value,
      percent: percent.value ? Number(percent.value) : undefined,
      when: Object.fromEntries([...controls].map(([kind, { value }]) => [kind, value()]).filter(([, value]) => value)),
    }),
  };
}
