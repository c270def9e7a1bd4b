// The list of webhooks, and the dialog that makes or edits one.

import { href } from "../address.js";
import { everyItem } from "../api.js";
import { ago } from "../format.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field, input, select, toggles } from "../ui/form.js";
import { table } from "../ui/layout.js";
import { empty } from "../ui/states.js";
import { addButton, change, removeButton, settingsFrame, showSecret } from "./frame.js";

/** @type {Record<Schemas["EventType"], string>} */
export const EVENTS = {
  "link.created": "New links",
  "link.updated": "Edits",
  "link.deleted": "Deletions",
  "clicks.recorded": "Clicks",
  "conversion.created": "Conversions",
  "conversion.refunded": "Refunds",
};

/** @type {[string, string][]} */
const FORMATS = [
  ["", "Choose by the address"],
  ["json", "JSON, for a program"],
  ["slack", "A message for Slack"],
  ["discord", "A message for Discord"],
];

/** @param {View} view */
export async function webhooksPage({ signal }) {
  const webhooks = await everyItem("webhooks", signal);
  return settingsFrame(
    "webhooks",
    "A webhook tells a program, Slack or Discord what happens here.",
    addButton("Add a webhook", () => askForWebhook()),
    webhooks.length
      ? table(["Address", "Events", "State", "Last delivery", ""], webhooks.map(cells))
      : empty("leads", "No webhooks yet", "Add one to hear of new links, clicks and conversions."),
  );
}

/** @param {Webhook} webhook */
export const stateBadge = ({ state }) =>
  state === "active"
    ? h("span", "badge good", "Active")
    : h("span", "badge warn", state === "failing" ? "Failing" : "Off");

/** @param {Webhook} webhook */
export const eventsOf = ({ events, tag }) =>
  events.map((event) => EVENTS[event]).join(", ") + (tag ? `, with the tag ${tag}` : "");

/** @param {Webhook} webhook */
function cells(webhook) {
  const { id, url, detail, last_delivered_at } = webhook;
  const [done, warning] = ["The webhook is removed.", "The events that wait for it are dropped."];
  return [
    h("a", { href: href("webhook", { id }) }, h("strong", null, url)),
    eventsOf(webhook),
    [stateBadge(webhook), detail && h("div", "hint", detail)],
    last_delivered_at ? ago(last_delivered_at) : h("span", "hint", "None yet"),
    removeButton({ verb: "Remove", name: url, path: `webhooks/${id}`, done, warning }),
  ];
}

/** @param {string} secret */
export const showWebhookSecret = (secret) =>
  showSecret(
    "The signing secret",
    secret,
    "Your program checks each delivery with it. Copy it now: it is never shown again.",
  );

/** @param {Webhook} [webhook] Without one, it adds one. */
export function askForWebhook(webhook) {
  const isHidden = webhook && webhook.format !== "json";
  const url = input("url", isHidden ? "" : webhook?.url, {
    inputmode: "url",
    required: !isHidden,
    placeholder: isHidden ? "Unchanged" : "https://example.com/hooks/firn",
  });
  const events = toggles("events", "Events", Object.entries(EVENTS), webhook?.events ?? ["link.created"]);
  const [tag, format] = [input("tag", webhook?.tag), select("format", FORMATS, webhook?.format)];
  // Another address may be another kind of receiver.
  url.addEventListener("input", () => webhook && Object.assign(format, { value: "" }));
  async function action() {
    const json = {
      url: url.value.trim() || null,
      events: events.value(),
      tag: tag.value.trim() || null,
      format: format.value || null,
    };
    if (webhook) return change("The webhook is saved.", "PATCH", `webhooks/${webhook.id}`, json);
    const made = await change("The webhook is added.", "POST", "webhooks", json);
    if (made.format === "json") showWebhookSecret(made.secret);
  }
  ask(
    { title: webhook ? "Edit the webhook" : "Add a webhook", verb: webhook ? "Save" : "Add", action },
    field("Address", url, "Your program’s, or one that Slack or Discord gave you."),
    events.element,
    h("div", "columns", field("Only this tag", tag, "Optional."), field("Format", format)),
  );
}
