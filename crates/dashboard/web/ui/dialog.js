import { button, iconButton } from "./buttons.js";
import { h, newId } from "./dom.js";
import { form, submit } from "./form.js";

/** Opens a modal dialog, which removes itself when it closes. @param {string} title @param {Child[]} content */
export function dialog(title, ...content) {
  const id = newId();
  const head = h(
    "div",
    "dialog-head",
    h("h2", { id }, title),
    iconButton("close", "Close", () => element.close()),
  );
  /** @type {HTMLDialogElement} */
  const element = h("dialog", { "aria-labelledby": id }, head, h("div", "dialog-body", content));
  const closed = new AbortController();
  element.addEventListener("close", () => {
    closed.abort();
    element.remove();
  });
  element.addEventListener(
    "click",
    ({ target }) => target instanceof Element && target.closest("a") && element.close(),
  );
  addEventListener("popstate", () => element.close(), { signal: closed.signal });
  document.body.append(element);
  element.showModal();
  /** @type {HTMLElement | null} */ (element.querySelector("input:not([type=checkbox]), [data-first]"))?.focus();
  return element;
}

/** A dialog that stays open, with the error, until `action` succeeds.
 * @param {{ title: string, verb: string, danger?: boolean, action: () => Promise<unknown> }} options
 * @param {Child[]} content */
export function ask({ title, verb, danger, action }, ...content) {
  const cancel = button("Cancel", () => element.close());
  const act = async () => {
    await action();
    element.close();
  };
  const element = dialog(title, form(act, content, h("div", "actions end", cancel, submit(verb, danger))));
}
