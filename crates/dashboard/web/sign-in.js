import { LOGO } from "./address.js";
import { isDemo, savedKey, signIn } from "./session.js";
import { h } from "./ui/dom.js";
import { checkbox, field, form, input, showError, submit } from "./ui/form.js";

/** Resolves once a key is accepted. @param {unknown} [error] Why the saved key did not do. */
export function askForKey(error) {
  return new Promise((resolve) => {
    const key = input("key", savedKey(), { type: "password", required: true, autocomplete: "current-password" });
    const lasting = checkbox("lasting", "Stay signed in on this device", true);
    const element = form(
      async () => resolve(await signIn(key.value.trim(), lasting.control.checked)),
      field("API key", key),
      lasting.element,
      submit("Sign in"),
    );
    const help = isDemo
      ? ["This is a demo with made-up data. ", h("code", null, "firn demo"), " printed its key when it started."]
      : [
          "Ask whoever runs this server for a key. If that is you, the first one is in ",
          h("code", null, "admin.key"),
          " in the data folder.",
        ];
    document.title = "Sign in · Firn";
    document.body.replaceChildren(
      h(
        "main",
        "sign-in",
        h("img", { src: LOGO, alt: "", width: 48, height: 48 }),
        h("h1", null, "Sign in to Firn"),
        h("div", "card padded", element),
        h("p", "hint", help),
      ),
    );
    key.focus();
    if (error) showError(element, error);
  });
}
