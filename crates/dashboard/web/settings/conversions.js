// How a site and Stripe report conversions.

import { API, APP, href } from "../address.js";
import { api } from "../api.js";
import { button, copyButton } from "../ui/buttons.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field, input } from "../ui/form.js";
import { change, settingsFrame } from "./frame.js";

/** @param {string} text @param {string} what */
const snippet = (text, what) => h("div", "secret", h("code", "lines", text), copyButton(text, what));

/** @param {View} view */
export async function conversionsPage({ signal }) {
  /** @type {Schemas["StripeConnection"]} */
  const stripe = await api("stripe", { signal });
  const example = { click: "THE COOKIE", name: "sale", external_id: "order-1", amount: 4900, currency: "EUR" };
  const call = `curl ${API}stats/conversions -H "Authorization: Bearer $KEY" \\\n  -d '${JSON.stringify(example)}'`;
  /** @param {string} title @param {Child[]} content */
  const step = (title, ...content) => h("div", "step stack", h("h2", null, title), content);
  return settingsFrame("conversions", "See which link brought each sign-up and sale.", null, [
    step("1. Turn it on for a link", h("p", null, "Edit the link, open Conversions, and choose “Track conversions”.")),
    step(
      "2. Add this to your site",
      h(
        "p",
        null,
        "It keeps the click’s token in the cookie firn_click for 90 days. Ask for consent first where the law needs it.",
      ),
      snippet(`<script src="${APP}conversions.js" defer></script>`, "the script"),
    ),
    step(
      "3. Report from your server",
      h(
        "p",
        null,
        "Use an ",
        h("a", { class: "inline", href: href("keys") }, "API key"),
        " that may only report conversions. Amounts are in cents.",
      ),
      snippet(call, "the call"),
    ),
    step(
      "Or let Stripe report",
      h("p", null, `In Stripe, add a webhook with this address and these events: ${stripe.events.join(", ")}.`),
      snippet(stripe.url, "the address"),
      h(
        "div",
        "actions",
        h("span", stripe.connected ? "badge good" : "badge", stripe.connected ? "Connected" : "Not connected"),
        button(stripe.connected ? "Replace the secret" : "Enter its secret", connect),
        stripe.connected && button("Disconnect", () => change("Stripe is disconnected.", "DELETE", "stripe")),
      ),
    ),
  ]);
}

function connect() {
  const secret = input("secret", "", { type: "password", required: true, placeholder: "whsec_…" });
  const action = () => change("Stripe is connected.", "PUT", "stripe", { secret: secret.value });
  ask(
    { title: "Connect Stripe", verb: "Connect", action },
    field("Signing secret", secret, "Stripe shows it on the webhook’s page."),
  );
}
