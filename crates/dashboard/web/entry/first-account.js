// The offer that the admin key gets on a server with no accounts.

import { api, post } from "../api.js";
import { isAdminKey, isDemo, restartAsPerson, session } from "../session.js";
import { button } from "../ui/buttons.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field, input } from "../ui/form.js";
import { newPasswordField, passwordInput } from "./parts.js";

const DECLINED = "firn.no-account";

export function firstAccountOffer() {
  const { passwords, has_accounts } = session.ways;
  if (!isAdminKey() || isDemo || !passwords || has_accounts || localStorage.getItem(DECLINED)) return null;
  function decline() {
    localStorage.setItem(DECLINED, "yes");
    offer.remove();
  }
  const offer = h(
    "aside",
    { class: "offer", "aria-label": "Your account" },
    h("p", null, "Make an account, and keep the admin key for emergencies."),
    h("div", "actions", button("Make my account", makeAccount, "primary"), button("Not now", decline, "quiet")),
  );
  return offer;
}

function makeAccount() {
  const name = input("name", "", { required: true, autocomplete: "name", autocapitalize: "words" });
  const email = input("email", "", { inputmode: "email", required: true, autocomplete: "username" });
  const password = passwordInput("password", "new");
  const headers = { "Firn-Workspace": "default" };
  async function action() {
    const { id, token } = await api("invitations", {
      method: "POST",
      headers,
      json: { email: email.value, role: "admin" },
    });
    await post("invitations/accept", { token, name: name.value, password: password.value }).catch(async (error) => {
      await api(`invitations/${id}`, { method: "DELETE", headers });
      throw error;
    });
    restartAsPerson();
  }
  ask(
    { title: "Make your account", verb: "Make the account", action },
    field("Your name", name),
    field("E-mail", email, "You sign in with it. Firn sends no mail."),
    newPasswordField("Choose a password", password),
  );
}
