import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { attempt } from "./toast.js";

/** @param {Child} label @param {() => unknown} action @param {string} [style] */
export const button = (label, action, style = "") =>
  h("button", { type: "button", class: `button ${style}`, onclick: () => attempt(action) }, label);

/** @param {import("./icons.js").Icon} symbol @param {string} label @param {() => unknown} action */
export const iconButton = (symbol, label, action) =>
  h(
    "button",
    { type: "button", class: "icon-button", "aria-label": label, title: label, onclick: () => attempt(action) },
    icon(symbol),
  );

/** A small button, or with a `style` one that says "Copy". @param {string} text @param {string} what @param {string} [style] */
export function copyButton(text, what, style) {
  const copyAndConfirm = async () => {
    await copy(text, element);
    fill(element, icon("check"), style && "Copied");
    setTimeout(() => fill(element, icon("copy"), style && "Copy"), 1600);
  };
  const element = style
    ? button([icon("copy"), "Copy"], copyAndConfirm, style)
    : iconButton("copy", `Copy ${what}`, copyAndConfirm);
  element.ariaLive = "polite";
  return element;
}

/** @param {string} text @param {HTMLElement} source */
async function copy(text, source) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // Browsers offer the clipboard only to https and localhost.
  const box = h("textarea", "unseen", text);
  source.after(box);
  box.select();
  const copied = document.execCommand("copy");
  box.remove();
  source.focus();
  if (!copied) throw new Error("The browser refused to copy. Select the text and copy it yourself.");
}
