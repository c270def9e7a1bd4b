// The pages that an invitation's link and a reset link open.

import { APP, queryString } from "../address.js";
import { api, messageOf, post } from "../api.js";
import { restartAsPerson, session } from "../session.js";
import { h } from "../ui/dom.js";
import { field, form, input, submit } from "../ui/form.js";
import { card, entryPage, newPasswordField, passwordInput, secondStep } from "./parts.js";

const toSignIn = () => h("a", { class: "button", href: APP.pathname }, "Go to the sign-in page");

/** @param {string} token */
export async function joinPage(token) {
  /** @type {Invitation} */
  let invitation;
  try {
    invitation = await post("invitations/inspect", { token });
  } catch (error) {
    return entryPage("This invitation does not work", card(h("p", { role: "alert" }, messageOf(error)), toSignIn()));
  }
  const { workspace, email, role, invited_by } = invitation;
  const { passwords, single_sign_on, signed_in } = session.ways;
  /** @type {Key | null} */
  const me = signed_in ? await api("me") : null;
  const accept = (/** @type {object} */ more) => post("invitations/accept", { token, ...more });
  const joined = () => restartAsPerson(workspace);
  entryPage(
    workspace === "default" ? "Join Firn" : `Join ${workspace}`,
    h("p", null, `${invited_by} invited ${email} as ${role === "viewer" ? "a" : "an"} ${role}.`),
    me && card(form(() => accept({}).then(joined), submit(`Join as ${me.name}`))),
    single_sign_on &&
      card(
        h(
          "a",
          { class: "button", href: single_sign_on + queryString({ invitation: token }) },
          "Join with single sign-on",
        ),
      ),
    passwords && me?.name !== email && card(withPassword(invitation, accept, joined)),
  );
}

/** @param {Invitation} invitation @param {(more: object) => Promise<unknown>} accept @param {() => void} joined */
function withPassword({ email, has_account }, accept, joined) {
  const name = input("name", "", { required: true, autocomplete: "name", autocapitalize: "words" });
  const [password, code] = [passwordInput("password", has_account ? "current" : "new"), secondStep()];
  return form(
    async () => (await code.around((totp) => accept({ name: name.value, password: password.value, totp }))) && joined(),
    !has_account && field("Your name", name),
    // So that a password manager knows whose the password is.
    field("E-mail", input("email", email, { readonly: true, autocomplete: "username" })),
    has_account
      ? field("Password", password, "That of the account you already have.")
      : newPasswordField("Choose a password", password),
    code.element,
    submit("Join"),
  );
}

/** @param {string} token */
export function resetPage(token) {
  const password = passwordInput("password", "new");
  async function action() {
    const { email } = await post("account/reset", { token, password: password.value });
    entryPage("Your password is set", card(h("p", null, `Sign in as ${email}.`), toSignIn()));
  }
  entryPage(
    "Set a new password",
    card(form(action, newPasswordField("New password", password), submit("Set the password"))),
  );
}
