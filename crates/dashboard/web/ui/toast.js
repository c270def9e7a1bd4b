import { isAbort, messageOf } from "../api.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";

/** Says briefly what happened. @param {string} text */
export function toast(text, isError = false) {
  const element = h("div", isError ? "toast wrong" : "toast", icon(isError ? "alert" : "check"), text);
  document.getElementById("toasts")?.replaceChildren(element);
  setTimeout(() => element.remove(), isError ? 10_000 : 3500);
}

/** Runs an action that has no form to show its error in. @param {() => unknown} action */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    if (!isAbort(error)) toast(messageOf(error), true);
  }
}
