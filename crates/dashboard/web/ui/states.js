// What stands in for content that is missing, loading or out of reach.

import { ApiError, messageOf } from "../api.js";
import { button } from "./buttons.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";

/** @param {import("./icons.js").Icon} symbol @param {string} title @param {Child} advice @param {Child[]} actions */
export const empty = (symbol, title, advice, ...actions) =>
  h(
    "div",
    "empty",
    h("span", "emblem", icon(symbol)),
    h("h2", null, title),
    h("p", null, advice),
    h("div", "actions", actions),
  );

/** @param {unknown} error @param {() => unknown} retry @param {Child} [wayOut] */
export function failure(error, retry, wayOut) {
  // Asking again cannot mend a request that was itself refused.
  const isRefusal = error instanceof ApiError && [400, 403, 404, 422].includes(error.status);
  const action = (isRefusal && wayOut) || button("Try again", retry);
  const element = empty("alert", "This could not be loaded", messageOf(error), action);
  element.role = "alert";
  return element;
}

/** @param {number} rows */
export const skeleton = (rows) =>
  h(
    "div",
    { class: "skeleton", role: "status", "aria-label": "Loading" },
    Array.from({ length: rows }, () => h("div")),
  );

/** @param {Child} text @param {"info" | "warn"} [tone] */
export const notice = (text, tone = "info") => h("p", `notice ${tone}`, icon("alert"), h("span", null, text));
