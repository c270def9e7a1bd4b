// Shared reports: the list, and the dialog that makes one.

import { href } from "../address.js";
import { everyItem, post } from "../api.js";
import { date, dateTime } from "../format.js";
import { nameOf } from "../stats/panels.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { checkbox, field, input, timeInput } from "../ui/form.js";
import { table, tagChip } from "../ui/layout.js";
import { empty } from "../ui/states.js";
import { removeButton, settingsFrame, showSecret } from "./frame.js";

/** @param {View} view */
export async function sharesPage({ signal }) {
  const shares = await everyItem("shares", signal);
  return settingsFrame(
    "shares",
    "Anyone with its address can read a shared report. It shows no single clicks.",
    null,
    shares.length
      ? table(["Report", "Password", "Revenue", "Shared", "Expires", ""], shares.map(cells))
      : empty(
          "people",
          "No report is shared",
          "Open the analytics of a link or a tag, and choose “Share this report” in its menu.",
        ),
  );
}

/** @param {SharedReport} share */
function cells({ id, code, domain, tag, has_password, conversions, created_at, created_by, expires_at }) {
  const [name, address] = [
    tag ?? nameOf({ code: code ?? "", domain: domain ?? "" }),
    href("analytics", { code, domain, tag }),
  ];
  const hasExpired = expires_at && new Date(expires_at) <= new Date();
  const [done, warning] = ["The report is no longer shared.", "Its address stops working at once."];
  return [
    tag ? tagChip(tag, address) : h("a", { href: address }, h("strong", null, name)),
    has_password ? "Yes" : "No",
    conversions ? "Shown" : "Hidden",
    [date(created_at), h("div", "hint", `by ${created_by}`)],
    hasExpired ? h("span", "badge warn", "Expired") : expires_at ? dateTime(expires_at) : "Never",
    removeButton({ verb: "Stop sharing", name, path: `shares/${id}`, done, warning }),
  ];
}

/** @param {Params} subject */
export function askToShare(subject) {
  const password = input("password", "", { type: "password", autocomplete: "new-password" });
  const expires = timeInput("expires_at", null);
  const conversions = checkbox("conversions", "Show conversions and revenue", false);
  async function action() {
    const options = {
      password: password.value || null,
      expires_at: expires.value(),
      conversions: conversions.control.checked,
    };
    const { url } = await post("shares", { ...subject, ...options });
    showSecret("The report’s address", url, "Copy it now. It is never shown again. To withdraw it, go to Settings.");
  }
  ask(
    { title: "Share this report", verb: "Share", action },
    h(
      "p",
      null,
      `Readers see the live figures of this ${subject.tag ? "tag’s links, on every domain" : "link"}, and nothing else.`,
    ),
    field("Password", password, "Optional."),
    field("Expires", expires.element, "Optional."),
    conversions.element,
  );
}
