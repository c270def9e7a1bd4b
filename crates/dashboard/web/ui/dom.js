// Building elements. A string is always text, never markup.

/** A class name, or attributes. `on…` is a listener, and `--…` a CSS variable.
 * @typedef {string | null | Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Props */

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {Props} [props] @param {Child[]} children */
export const h = (tag, props, ...children) => dress(document.createElement(tag), props, children);

/** @template {keyof SVGElementTagNameMap} T @param {T} tag @param {Props} [props] @param {Child[]} children */
export const svg = (tag, props, ...children) =>
  dress(document.createElementNS("http://www.w3.org/2000/svg", tag), props, children);

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
}

let lastId = 0;
export const newId = () => `id-${++lastId}`;

/** A hue that is always the same for one text. @param {string} text */
export const hueOf = (text) => [...text].reduce((sum, letter) => (sum * 31 + (letter.codePointAt(0) ?? 0)) % 359, 7);

/** @param {Child} child @returns {(Node | string)[]} */
const nodes = (child) => (Array.isArray(child) ? child.flatMap(nodes) : child ? [child] : []);

/** @template {HTMLElement | SVGElement} E @param {E} element @param {Props | undefined} props @param {Child[]} children */
function dress(element, props, children) {
  for (const [name, value] of Object.entries(typeof props === "string" ? { class: props } : (props ?? {}))) {
    if (value == null) continue;
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    // The security policy forbids the style attribute, and allows this.
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else if (typeof value === "boolean" && !name.startsWith("aria-")) element.toggleAttribute(name, value);
    else element.setAttribute(name, String(value));
  }
  element.append(...nodes(children));
  return element;
}
