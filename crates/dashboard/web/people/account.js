// A person's own name, password, second step and sessions.

import { api, everyItem } from "../api.js";
import { newPasswordField, passwordInput } from "../entry/parts.js";
import { dateTime } from "../format.js";
import { change, removeButton } from "../settings/frame.js";
import { button } from "../ui/buttons.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field, input } from "../ui/form.js";
import { pageHead, table } from "../ui/layout.js";
import { addTotp, removeTotp } from "./totp.js";

/** @param {string} title @param {string} about @param {Child} [action] */
const row = (title, about, action) =>
  h("div", "card-head", h("div", null, h("h2", null, title), h("p", "hint", about)), action);

/** @param {View} view */
export async function accountPage({ signal }) {
  /** @type {[{ account: Account }, Schemas["Session"][]]} */
  const [{ account }, sessions] = await Promise.all([api("me", { signal }), everyItem("sessions", signal)]);
  const { name, email, single_sign_on, has_totp, recovery_codes_left } = account;
  const own = [
    row(
      name,
      email,
      button("Change name", () => rename(name)),
    ),
    row("Password", "Changing it signs you out everywhere else.", button("Change password", changePassword)),
    has_totp
      ? row(
          "Authenticator app",
          `Signing in needs its code. Recovery codes left: ${recovery_codes_left}.`,
          button("Turn off", removeTotp),
        )
      : row("Authenticator app", "Ask for a code as well as the password.", button("Set up", addTotp)),
  ];
  return [
    pageHead("Your account"),
    h(
      "div",
      "stack",
      h("div", "card", single_sign_on ? row(name, `${email} · Your identity provider manages how you sign in.`) : own),
      h(
        "div",
        "card",
        row("Sessions", "Where you are signed in."),
        table(["Browser", "Signed in", "Ends", ""], sessions.toReversed().map(sessionCells)),
      ),
    ),
  ];
}

/** @param {Schemas["Session"]} session */
function sessionCells({ id, current, browser, os, created_at, expires_at }) {
  const name = [browser ?? "A program", os].filter(Boolean).join(" on ");
  const warning = "Whoever uses it must sign in again.";
  return [
    h("div", "line wraps", name, current && h("span", "badge info", "This one")),
    dateTime(created_at),
    dateTime(expires_at),
    !current &&
      removeButton({
        verb: "End",
        name: `the session of ${name}`,
        path: `sessions/${id}`,
        done: "The session has ended.",
        warning,
      }),
  ];
}

/** @param {string} present */
function rename(present) {
  const name = input("name", present, { required: true, autocomplete: "name" });
  const action = () => api("account", { method: "PATCH", json: { name: name.value } }).then(() => location.reload());
  ask({ title: "Change your name", verb: "Save", action }, field("Name", name));
}

function changePassword() {
  const [current, next] = [passwordInput("current_password", "current"), passwordInput("password", "new")];
  const action = () =>
    change("The password is changed.", "POST", "account/password", {
      current_password: current.value,
      password: next.value,
    });
  ask(
    { title: "Change your password", verb: "Save", action },
    field("Current password", current),
    newPasswordField("New password", next),
  );
}
