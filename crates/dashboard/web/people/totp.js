// Setting an authenticator app up, and turning it off.

import { post } from "../api.js";
import { passwordInput } from "../entry/parts.js";
import { change, showSecret } from "../settings/frame.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field, input } from "../ui/form.js";

export function addTotp() {
  const password = passwordInput("password", "current");
  async function action() {
    const begun = await post("account/totp", { password: password.value });
    // After this dialog has closed, which would otherwise take the focus back.
    setTimeout(() => confirmApp(begun));
  }
  ask({ title: "Set up an authenticator app", verb: "Continue", action }, field("Your password", password));
}

/** @param {Schemas["TotpSecret"]} begun */
function confirmApp({ secret, svg }) {
  const src = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  const code = input("totp", "", { required: true, inputmode: "numeric", autocomplete: "one-time-code" });
  async function action() {
    const { recovery_codes } = await change("Signing in now needs a code.", "POST", "account/totp/confirm", {
      totp: code.value,
    });
    showSecret(
      "Your recovery codes",
      recovery_codes.join("\n"),
      "Keep them somewhere safe. Each works once in place of the app, and they are never shown again.",
    );
  }
  ask(
    { title: "Scan this with your app", verb: "Turn on", action },
    h(
      "div",
      "qr",
      h("img", {
        src,
        alt: "A QR code of the secret below",
        width: 200,
        height: 200,
        onload: () => URL.revokeObjectURL(src),
      }),
    ),
    h("p", "hint", "Or type this into it: ", h("code", null, secret)),
    field("The code that it shows", code),
  );
}

export function removeTotp() {
  const password = passwordInput("password", "current");
  const action = () =>
    change("Signing in needs no code now.", "POST", "account/totp/remove", { password: password.value });
  ask({ title: "Stop asking for a code?", verb: "Turn off", danger: true, action }, field("Your password", password));
}
