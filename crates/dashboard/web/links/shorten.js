// Paste a URL, press Enter, and the short link is ready to copy.

import { linkHref } from "../address.js";
import { linkCreator } from "../api.js";
import { domainChoices } from "../session.js";
import { button, copyButton } from "../ui/buttons.js";
import { fill, h } from "../ui/dom.js";
import { form, select, submit, urlInput } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { shortName, warnings } from "./parts.js";
import { showQr } from "./qr.js";

/** @param {(link: Link) => void} onCreated @param {AbortSignal} signal */
export function shortenBox(onCreated, signal) {
  const create = linkCreator();
  const url = urlInput("url", "", {
    required: true,
    placeholder: "Paste a long URL",
    "aria-label": "Long URL",
    "data-first": true,
  });
  const names = domainChoices();
  const domain = select("domain", names, null, {
    "aria-label": "Short domain",
    hidden: names.length < 2,
  });
  const result = h("div", { role: "status" });

  async function shorten() {
    fill(result);
    const link = await create({ url: url.value, domain: domain.value || undefined });
    const copy = copyButton(link.short_url, "the short link", "primary");
    const actions = [
      h("a", { class: "button", href: linkHref("edit", link) }, icon("edit"), "Edit"),
      button([icon("qr"), "QR code"], () => showQr(link)),
      copy,
    ];
    const address = h(
      "a",
      { class: "short", href: link.short_url, target: "_blank", rel: "noreferrer" },
      shortName(link),
    );
    fill(result, h("div", "ready", icon("check"), address, h("div", "actions", actions)), warnings(link));
    url.value = "";
    // So a second Enter copies it.
    copy.focus();
    onCreated(link);
  }

  // Pasting anywhere on the page, outside a box, pastes here.
  document.addEventListener(
    "paste",
    ({ target }) => target instanceof Element && !target.closest("input, dialog") && url.focus(),
    { signal },
  );
  const row = h("div", "shorten-row", h("div", "with-icon", icon("link"), url), domain, submit("Shorten"));
  return h("div", "card shorten", form(shorten, h("div", "field", row)), result);
}
