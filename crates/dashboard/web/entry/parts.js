// What the pages before a sign-in share.

import { LOGO } from "../address.js";
import { ApiError } from "../api.js";
import { h } from "../ui/dom.js";
import { field, input } from "../ui/form.js";

/** Takes the whole window. @param {string} title @param {Child[]} content */
export function entryPage(title, ...content) {
  document.title = `${title} · Firn`;
  const logo = h("img", { src: LOGO, alt: "", width: 48, height: 48 });
  document.body.replaceChildren(h("main", "sign-in", logo, h("h1", null, title), content));
  document.querySelector("input")?.focus();
}

/** @param {Child[]} content */
export const card = (...content) => h("div", "card padded stack", content);

/** @param {string} name @param {"current" | "new"} kind */
export const passwordInput = (name, kind) =>
  input(name, "", { type: "password", required: true, autocomplete: `${kind}-password` });

/** @param {string} label @param {HTMLInputElement} box */
export const newPasswordField = (label, box) => field(label, box, "At least 8 characters.");

/** A box for the second step, which stays hidden until the server asks for a code. */
export function secondStep() {
  const box = input("totp", "", { autocomplete: "one-time-code" });
  const element = field("Code", box, "From your authenticator app, or a recovery code.");
  element.hidden = true;
  return {
    element,
    /** Answers with whether the call went through. @param {(totp: string | null) => Promise<unknown>} call */
    async around(call) {
      try {
        await call(box.value || null);
        return true;
      } catch (error) {
        if (!(error instanceof ApiError && error.code === "totp_required" && element.hidden)) throw error;
        element.hidden = false;
        box.focus();
        return false;
      }
    },
  };
}
