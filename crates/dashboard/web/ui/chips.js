// A box that holds a list. Enter or a comma ends an item, and Backspace takes the last one away.

import { iconButton } from "./buttons.js";
import { fill, h, newId } from "./dom.js";
import { input } from "./form.js";

/**
 * @param {string} name
 * @param {string[]} initial
 * @param {object} [options]
 * @param {string[]} [options.suggestions]
 * @param {string} [options.placeholder]
 * @param {boolean} [options.keepsCommas]
 * @param {(typed: string) => string} [options.parse]
 * @param {(item: string) => string} [options.show]
 */
export function chips(
  name,
  initial,
  { suggestions = [], placeholder, keepsCommas, parse = String, show = String } = {},
) {
  let items = initial;
  const list = h(
    "datalist",
    { id: newId() },
    suggestions.map((value) => h("option", { value })),
  );
  const box = input(name, "", { list: list.id, placeholder });
  const shown = h("span", "chip-list");

  /** With what is typed and not yet ended, which people expect to count. */
  function value() {
    const parts = keepsCommas || suggestions.includes(box.value) ? [box.value] : box.value.split(",");
    const typed = parts.map((part) => part.trim()).filter(Boolean);
    return [...new Set([...items, ...typed.map((part) => parse(part))])];
  }

  /** @param {string[]} next */
  function set(next) {
    items = next;
    const remove = (/** @type {string} */ item) => {
      set(items.filter((other) => other !== item));
      box.focus();
    };
    const chip = (/** @type {string} */ item) =>
      h(
        "span",
        "chip",
        h("span", "clip", show(item)),
        iconButton("close", `Remove ${show(item)}`, () => remove(item)),
      );
    fill(shown, items.map(chip));
  }

  function end() {
    set(value());
    box.value = "";
  }

  box.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (box.value && (event.key === "Enter" || (event.key === "," && !keepsCommas))) {
      event.preventDefault();
      end();
    } else if (!box.value && event.key === "Backspace") {
      set(items.slice(0, -1));
    }
  });
  box.addEventListener("input", (event) => {
    const wasPicked = !(event instanceof InputEvent) || event.inputType === "insertReplacementText";
    if (wasPicked && suggestions.includes(box.value)) end();
  });
  set(initial);
  return { element: h("div", "chips", shown, box, list), value };
}
