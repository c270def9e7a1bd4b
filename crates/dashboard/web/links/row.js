import { linkHref } from "../address.js";
import { ago, bare, compact, count, dateTime, number } from "../format.js";
import { askToMove, destinations } from "../people/workspaces.js";
import { go } from "../router.js";
import { may } from "../session.js";
import { copyButton } from "../ui/buttons.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { menuButton } from "../ui/menu.js";
import { deleteRows, purgeRows, restoreRows, setDisabled } from "./bulk.js";
import { checkDestinations } from "./check.js";
import { badges, destination, maker, shortName, siteMark, tags } from "./parts.js";
import { showQr } from "./qr.js";

export class LinkRow {
  box = h("input", { type: "checkbox" });
  #text = h("div", "link-text");
  #tags = h("div", "link-tags");

  /** @param {Link} link @param {import("./list.js").LinkList} list */
  constructor(link, list) {
    this.link = link;
    const name = bare(link.short_url);
    this.box.ariaLabel = `Select ${name}`;
    this.box.addEventListener("change", () => list.selectionChanged());
    this.clicks = h("a", { class: "clicks", href: linkHref("analytics", link) }, icon("chart"), "…");
    this.element = h(
      "li",
      null,
      may.write() && h("label", "pick", this.box),
      siteMark(link),
      this.#text,
      this.#tags,
      h("time", { datetime: link.created_at, title: `Created ${dateTime(link.created_at)}` }, ago(link.created_at)),
      this.clicks,
      menuButton({ class: "icon-button", "aria-label": `Actions for ${name}` }, icon("more"), () =>
        this.#actions(list),
      ),
    );
    this.show(link);
  }

  /** @param {Link} link */
  show(link) {
    this.link = link;
    const name = h("a", { class: "short", href: linkHref("analytics", link) }, shortName(link));
    fill(
      this.#text,
      h("div", "line", name, copyButton(link.short_url, bare(link.short_url)), badges(link)),
      h("div", "line", link.title && h("span", "link-title clip", link.title), destination(link), maker(link)),
    );
    fill(this.#tags, tags(link, 2));
  }

  /** @param {number | null} counted Null when it is not known. */
  setClicks(counted) {
    const imported = this.link.imported_clicks;
    const total = (counted ?? 0) + imported;
    const figure = counted === null ? "–" : total < 100_000 ? number(total) : compact(total);
    fill(this.clicks, icon("chart"), figure, h("span", "unit", total === 1 ? " click" : " clicks"));
    const before = imported ? `, ${number(imported)} of them before the import` : "";
    this.clicks.title = counted === null ? "The clicks could not be loaded" : count(total, "click") + before;
  }

  /** @param {import("./list.js").LinkList} list @returns {import("../ui/menu.js").Item[]} */
  #actions(list) {
    const { link } = this;
    const writes = may.write();
    if (link.deleted) {
      return [
        { label: "Details", icon: "edit", run: () => go(linkHref("edit", link)) },
        { label: "History", icon: "clock", run: () => go(linkHref("history", link)) },
        writes && { label: "Restore", icon: "back", run: () => restoreRows(list, [this]) },
        writes && { label: "Purge", icon: "trash", danger: true, run: () => purgeRows(list, [this]) },
      ];
    }
    return [
      { label: writes ? "Edit" : "Details", icon: "edit", run: () => go(linkHref("edit", link)) },
      { label: "Analytics", icon: "chart", run: () => go(linkHref("analytics", link)) },
      { label: "QR code", icon: "qr", run: () => showQr(link) },
      { label: "History", icon: "clock", run: () => go(linkHref("history", link)) },
      writes && {
        label: "Check the destination",
        icon: "globe",
        run: () => checkDestinations(link).then((now) => this.show(now)),
      },
      writes && "divider",
      writes && {
        label: link.disabled ? "Enable" : "Disable",
        icon: link.disabled ? "play" : "pause",
        run: () => setDisabled(list, [this], !link.disabled),
      },
      destinations().length > 0 && {
        label: "Move to another workspace",
        icon: "people",
        run: () => askToMove(link, () => list.edited([this])),
      },
      writes && { label: "Delete", icon: "trash", danger: true, run: () => deleteRows(list, [this]) },
    ];
  }
}
