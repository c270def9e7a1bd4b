// Forms. A control has the name of its field in the API, which is how an error finds its place.

import { ApiError, messageOf } from "../api.js";
import { wallClock } from "../format.js";
import { h, newId } from "./dom.js";

/** @typedef {Exclude<import("./dom.js").Props, string | null>} Attributes */

/** @param {() => Promise<unknown>} action @param {Child[]} content */
export function form(action, ...content) {
  const element = h("form", { novalidate: true }, content);
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    clearErrors(element);
    const invalid = element.querySelector("input:invalid");
    if (invalid instanceof HTMLInputElement) {
      return complain(element, invalid, invalid.validity.valueMissing ? "Fill this in." : invalid.validationMessage);
    }
    element.ariaBusy = "true";
    try {
      await action();
    } catch (error) {
      showError(element, error);
    }
    element.ariaBusy = null;
  });
  element.addEventListener("input", ({ target }) => {
    if (target instanceof Element && target.ariaInvalid) clearErrors(element);
  });
  return element;
}

/** Beside the field at fault, or the nearest that holds it, or else above the buttons.
 * @param {HTMLFormElement} element @param {unknown} error */
export function showError(element, error) {
  let name = (error instanceof ApiError && error.field) || "";
  let control = null;
  while (name && !control) {
    control = element.querySelector(`[name="${CSS.escape(name)}"]`);
    name = name.slice(0, Math.max(name.lastIndexOf("."), name.lastIndexOf("["), 0));
  }
  complain(element, control instanceof HTMLElement ? control : null, messageOf(error));
}

/** @param {HTMLFormElement} element @param {HTMLElement | null} control @param {string} text */
function complain(element, control, text) {
  const message = h("p", { class: "error", role: "alert", id: newId() }, text);
  const place = control?.closest(".field");
  if (!control || !place) {
    element.lastElementChild?.before(message);
    return message.scrollIntoView({ block: "center" });
  }
  place.append(message);
  control.closest("details")?.setAttribute("open", "");
  control.ariaInvalid = "true";
  control.setAttribute("aria-errormessage", message.id);
  control.focus();
}

/** @param {HTMLFormElement} element */
export function clearErrors(element) {
  for (const message of element.querySelectorAll(".error")) message.remove();
  for (const control of element.querySelectorAll("[aria-invalid]")) {
    control.ariaInvalid = null;
    control.removeAttribute("aria-errormessage");
  }
}

/** @param {string} label @param {HTMLElement} control Or an element that holds it. @param {Child} [hint] */
export function field(label, control, hint) {
  const [id, hintId] = [newId(), newId()];
  const target = control.querySelector("input") ?? control;
  target.id = id;
  if (hint) target.setAttribute("aria-describedby", hintId);
  return h(
    "div",
    "field",
    h("label", { for: id }, label),
    control,
    hint && h("p", { class: "hint", id: hintId }, hint),
  );
}

/** @param {string} name @param {string | number | null | undefined} value @param {Attributes} [attributes] */
export const input = (name, value, attributes) =>
  h("input", { name, value, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });

/** @param {string} name @param {string | null | undefined} text @param {Attributes} [attributes] */
export const textBox = (name, text, attributes) => h("textarea", { name, rows: 2, ...attributes }, text);

/** Not of type `url`, which would refuse `example.com/x`.
 * @param {string} name @param {string | null | undefined} value @param {Attributes} [attributes] */
export function urlInput(name, value, attributes) {
  const box = input(name, value, { inputmode: "url", placeholder: "https://example.com/page", ...attributes });
  // A box joins pasted lines with spaces, and they would pass for one URL.
  const complaint = "These are several URLs. Enter one here; a list can be saved as a file and imported.";
  box.addEventListener("input", () =>
    box.setCustomValidity(/\s(https?:\/\/|www\.)/i.test(box.value.trim()) ? complaint : ""),
  );
  return box;
}

/** @param {string} name @param {[value: string, label: string][]} options @param {string | null} [value] @param {Attributes} [attributes] */
export const select = (name, options, value, attributes) =>
  h(
    "select",
    { name, ...attributes },
    options.map(([own, label]) => h("option", { value: own, selected: own === value }, label)),
  );

/** @param {string[]} names @returns {[string, string][]} */
export const asOptions = (names) => names.map((name) => [name, name]);

/** @param {string} name @param {string} label @param {boolean} checked @param {string} [hint] */
export function checkbox(name, label, checked, hint) {
  const control = h("input", { type: "checkbox", name, checked });
  const text = h("span", null, label, hint && h("span", "hint", hint));
  return { control, element: h("div", "field", h("label", "choice", control, text)) };
}

/** Any number of `options`. @param {string} name @param {string} legend @param {[string, string][]} options @param {string[]} chosen */
export function toggles(name, legend, options, chosen) {
  const boxes = options.map(([value]) =>
    h("input", { type: "checkbox", name, value, checked: chosen.includes(value) }),
  );
  const labels = boxes.map((box, n) => h("label", "toggle", box, options[n][1]));
  return {
    element: h("fieldset", "field", h("legend", null, legend), h("div", "toggles", labels)),
    value: () => boxes.filter((box) => box.checked).map((box) => box.value),
  };
}

/** An instant, shown in the viewer's zone. @param {string} name @param {string | null | undefined} instant */
export function timeInput(name, instant) {
  const shown = instant ? wallClock(new Date(instant)) : "";
  const element = input(name, shown, { type: "datetime-local", max: "9999-12-30T23:59" });
  // The box drops seconds, so an untouched one answers with what it was given.
  const value = () =>
    (element.value === shown ? instant : element.value && new Date(element.value).toISOString()) || null;
  return { element, value };
}

/** @param {string} label */
export const submit = (label, danger = false) =>
  h("button", { type: "submit", class: `button ${danger ? "destructive" : "primary"}` }, label);
