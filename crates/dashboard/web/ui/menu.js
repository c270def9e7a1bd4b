// A button with a menu. The menu exists only while it is open, so a long list of buttons stays cheap.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { attempt } from "./toast.js";

/** @typedef {{ label: string, icon: import("./icons.js").Icon, run: () => unknown, checked?: boolean, danger?: boolean }} Action */
/** @typedef {Action | "divider" | false} Item */

/** @param {Record<string, string>} props @param {Child} label @param {() => Item[]} items */
export function menuButton(props, label, items) {
  const opener = h("button", { type: "button", "aria-haspopup": "menu", "aria-expanded": false, ...props }, label);
  opener.addEventListener("click", (event) => {
    // While a menu is open the button is its invoker, and the browser closes it.
    if (opener.popoverTargetElement) return;
    event.preventDefault();
    open(opener, items());
  });
  return opener;
}

/** @param {HTMLButtonElement} opener @param {Item[]} items */
function open(opener, items) {
  /** @param {Action} action */
  const entry = ({ label, icon: symbol, run, checked, danger }) =>
    h(
      "button",
      {
        type: "button",
        role: checked === undefined ? "menuitem" : "menuitemradio",
        "aria-checked": checked,
        class: danger ? "danger" : null,
        tabindex: -1,
        onclick() {
          menu.hidePopover();
          attempt(run);
        },
      },
      icon(symbol),
      h("span", null, label),
      checked && icon("check"),
    );
  const entries = items.map((item) => (item === "divider" ? h("hr") : item && entry(item)));
  const menu = h("div", { class: "menu", popover: "auto", role: "menu" }, entries);
  const buttons = [...menu.querySelectorAll("button")];

  menu.addEventListener("keydown", (event) => {
    const at = buttons.indexOf(/** @type {HTMLButtonElement} */ (document.activeElement));
    const next = { ArrowDown: (at + 1) % buttons.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (event.key === "Tab") menu.hidePopover();
    if (next === undefined) return;
    event.preventDefault();
    buttons.at(next)?.focus();
  });
  menu.addEventListener("toggle", () => {
    const isOpen = menu.matches(":popover-open");
    opener.ariaExpanded = String(isOpen);
    if (isOpen) return;
    opener.popoverTargetElement = null;
    menu.remove();
  });

  opener.after(menu);
  opener.popoverTargetElement = menu;
  opener.focus({ preventScroll: true });
  menu.showPopover();
  const { top, bottom, right } = opener.getBoundingClientRect();
  const fitsBelow = bottom + menu.offsetHeight + 12 < innerHeight;
  menu.style.top = `${scrollY + (fitsBelow ? bottom + 6 : Math.max(8, top - menu.offsetHeight - 6))}px`;
  menu.style.left = `${scrollX + Math.max(8, right - menu.offsetWidth)}px`;
  buttons[0]?.focus({ preventScroll: true });
}
