// The top of the pages about one link.

import { href, linkHref } from "../address.js";
import { api, linkPath } from "../api.js";
import { reload } from "../router.js";
import { may } from "../session.js";
import { button, copyButton } from "../ui/buttons.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { pageTabs } from "../ui/layout.js";
import { toast } from "../ui/toast.js";
import { badges, destination, maker, shortName, siteMark, tags, warnings } from "./parts.js";
import { showQr } from "./qr.js";

export const backToLinks = () => h("a", { class: "back", href: href("") }, icon("back"), "Links");

/** @param {Link} link @param {string} current */
export function linkHead(link, current) {
  /** @param {string} page @param {string} label @returns {[string, string, boolean]} */
  const tab = (page, label) => [linkHref(page, link), label, page === current];
  async function restore() {
    await api(`${linkPath(link.code)}/restore`, { method: "POST", params: { domain: link.domain } });
    toast("Restored 1 link.");
    reload();
  }
  return [
    backToLinks(),
    h(
      "div",
      "page-head link-head",
      siteMark(link),
      h(
        "div",
        "link-text",
        h("div", "line wraps", h("h1", "short", shortName(link)), badges(link), tags(link, 5)),
        h("div", "line", link.title && h("span", "link-title clip", link.title), destination(link), maker(link)),
      ),
      link.deleted && may.write() && h("div", "actions", button("Restore", restore, "primary")),
      !link.deleted &&
        h(
          "div",
          "actions",
          button([icon("qr"), "QR code"], () => showQr(link)),
          copyButton(link.short_url, "the short link", "plain"),
        ),
    ),
    link.note && current !== "edit" && h("p", "hint note", link.note),
    warnings(link).length > 0 && h("div", { class: "stack warnings", role: "status" }, warnings(link)),
    pageTabs("This link", [
      tab("analytics", "Analytics"),
      tab("edit", may.write() && !link.deleted ? "Edit" : "Details"),
      tab("history", "History"),
    ]),
  ];
}
