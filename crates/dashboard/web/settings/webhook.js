// One webhook: its state, and its latest deliveries.

import { href } from "../address.js";
import { api, everyItem, post } from "../api.js";
import { dateTime, number, timeFormat } from "../format.js";
import { reload } from "../router.js";
import { button } from "../ui/buttons.js";
import { ask, dialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { pageHead, table } from "../ui/layout.js";
import { empty, notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";
import { change } from "./frame.js";
import { askForWebhook, eventsOf, showWebhookSecret, stateBadge } from "./webhooks.js";

const clock = timeFormat({ dateStyle: "medium", timeStyle: "medium" });

/** @param {View} view */
export async function webhookPage({ query, signal }) {
  const path = `webhooks/${encodeURIComponent(query.get("id") || "-")}`;
  /** @type {[Webhook, Delivery[]]} */
  const [webhook, deliveries] = await Promise.all([api(path, { signal }), everyItem(`${path}/deliveries`, signal)]);
  const { url, disabled, detail, retry_at } = webhook;
  const rotate = async () => showWebhookSecret((await post(`${path}/secret`, {})).secret);
  const askToRotate = () =>
    ask(
      { title: "Make a new secret?", verb: "Rotate", action: rotate },
      h("p", null, "For 24 hours, deliveries are signed with the old one too."),
    );
  return [
    h("a", { class: "back", href: href("webhooks") }, icon("back"), "Webhooks"),
    pageHead(
      "Webhook",
      button("Send a test", () => send(`${path}/test`)),
      button("Edit", () => askForWebhook(webhook)),
      webhook.format === "json" && button("Rotate the secret", askToRotate),
      button(disabled ? "Turn on" : "Turn off", () =>
        change(`The webhook is ${disabled ? "on" : "off"}.`, "PATCH", path, { disabled: !disabled }),
      ),
    ),
    h(
      "div",
      "card",
      h(
        "div",
        "card-head",
        h(
          "div",
          null,
          h("div", "line wraps", h("strong", null, url), stateBadge(webhook)),
          h("p", "hint", eventsOf(webhook)),
        ),
        retry_at && button("Try now", () => change("What waits is being sent.", "PATCH", path, {})),
        retry_at &&
          notice(
            `The last attempt failed: ${detail}. The next is at ${dateTime(retry_at)}, and nothing is lost meanwhile.`,
            "warn",
          ),
        disabled &&
          notice(
            `It is off: ${detail}. Until you turn it on, no new events of links or conversions are kept for it.`,
            "warn",
          ),
      ),
      deliveries.length
        ? table(
            ["When", "Event", "Answer", "Took", ""],
            deliveries.map((delivery) => cells(delivery, `${path}/deliveries/${delivery.id}`)),
          )
        : empty("clock", "Nothing was sent yet", "Send a test to see whether it arrives."),
    ),
  ];
}

/** @param {string} path */
async function send(path) {
  /** @type {Delivery} */
  const { succeeded, status, detail } = await post(path, {});
  toast(
    succeeded ? "It arrived." : `It did not arrive: ${status ? `the receiver answered ${status}` : detail}.`,
    !succeeded,
  );
  reload();
}

/** @param {Delivery} delivery @param {string} path */
const cells = ({ at, type, succeeded, status, detail, duration_ms }, path) => [
  clock(at),
  type,
  [
    h("span", succeeded ? "badge good" : "badge wrong", status ? String(status) : "No answer"),
    !status && h("div", "hint", detail),
  ],
  `${number(duration_ms)} ms`,
  button("Show", () => show(path), "small"),
];

/** @param {string} path */
async function show(path) {
  /** @type {Delivery} */
  const { event_id, body, status, detail } = await api(path);
  /** @param {string} label @param {string} text */
  const part = (label, text) => [
    h("h3", null, label),
    h("pre", { tabindex: 0, role: "region", "aria-label": label }, text),
  ];
  const again = button("Send again", () => send(`${path}/resend`).finally(() => element.close()), "primary");
  const element = dialog(
    "A delivery",
    h(
      "div",
      "stack",
      h("p", "hint", event_id),
      part("What was sent", JSON.stringify(JSON.parse(body ?? "null"), null, 2)),
      detail && part(status ? `The answer, ${status}` : "Why no answer came", detail),
      h("div", "actions end", again),
    ),
  );
}
