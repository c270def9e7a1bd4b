import { post } from "../api.js";
import { enter, isDemo, savedKey, session, signIn } from "../session.js";
import { h } from "../ui/dom.js";
import { checkbox, field, form, input, showError, submit } from "../ui/form.js";
import { notice } from "../ui/states.js";
import { card, entryPage, passwordInput, secondStep } from "./parts.js";

/** Why single sign-on came back with no session. @type {Record<string, string>} */
const REFUSALS = {
  no_role: "None of your groups has a role here. Ask an admin for an invitation.",
  invalid_token: "The invitation was used, has expired or was withdrawn. Ask for a new one.",
  sign_on_stale: "The sign-in took too long, or was begun in another browser. Try again.",
  sign_on_refused: "Your identity provider did not allow the sign-in.",
  too_many_groups: "Your identity provider left your groups out, because you are in too many. Tell an admin.",
  upgrade_unfinished: "Single sign-on is off until this server’s upgrade is finished.",
};

/** Resolves once someone has signed in.
 * @param {unknown} [error] Why the saved key did not do. @param {string | null} [refusal] */
export function askToSignIn(error, refusal) {
  return new Promise((resolve) => {
    const { passwords, has_accounts, single_sign_on } = session.ways;
    const withPassword = passwords && has_accounts && passwordForm(resolve);
    const hasPeople = Boolean(withPassword || single_sign_on);
    const withKey = keyForm(resolve, hasPeople);
    const failed = "Single sign-on failed. Try again, or ask an admin to look in the server’s log.";
    entryPage(
      "Sign in to Firn",
      refusal &&
        h("div", { role: "alert" }, notice(Object.hasOwn(REFUSALS, refusal) ? REFUSALS[refusal] : failed, "warn")),
      hasPeople &&
        card(single_sign_on && h("a", { class: "button", href: single_sign_on }, "Use single sign-on"), withPassword),
      card(withKey),
      h("p", "hint", help(Boolean(withPassword))),
    );
    if (error) showError(withKey, error);
  });
}

/** @param {(value: unknown) => void} done */
function passwordForm(done) {
  const email = input("email", "", { inputmode: "email", required: true, autocomplete: "username" });
  const [password, code] = [passwordInput("password", "current"), secondStep()];
  async function action() {
    const call = (/** @type {string | null} */ totp) =>
      post("sessions", { email: email.value, password: password.value, totp });
    if (await code.around(call)) done(await enter(""));
  }
  return form(action, field("E-mail", email), field("Password", password), code.element, submit("Sign in"));
}

/** @param {(value: unknown) => void} done @param {boolean} isSecondary */
function keyForm(done, isSecondary) {
  const key = input("key", savedKey(), {
    type: "password",
    required: true,
    autocomplete: isSecondary ? "off" : "current-password",
  });
  const lasting = checkbox("lasting", "Stay signed in on this device", true);
  return form(
    async () => done(await signIn(key.value.trim(), lasting.control.checked)),
    field("API key", key),
    lasting.element,
    isSecondary ? h("button", { type: "submit", class: "button" }, "Use the key") : submit("Sign in"),
  );
}

/** @param {boolean} hasPasswords */
function help(hasPasswords) {
  if (isDemo)
    return ["This is a demo with made-up data. ", h("code", null, "firn demo"), " printed its key when it started."];
  if (hasPasswords) return "Forgot your password? An admin can give you a link that sets a new one.";
  return [
    "Ask whoever runs this server for a key. If that is you, the first one is in ",
    h("code", null, "admin.key"),
    " in the data folder.",
  ];
}
