// The list of links, with what makes, finds and changes them.

import { href, hrefWith } from "../address.js";
import { tagNames } from "../api.js";
import { download } from "../files.js";
import { go } from "../router.js";
import { may, session } from "../session.js";
import { h } from "../ui/dom.js";
import { input, select } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { pageHead } from "../ui/layout.js";
import { menuButton } from "../ui/menu.js";
import { LinkList } from "./list.js";
import { askForQrZip } from "./qr.js";
import { scopeFilters } from "./scope.js";
import { shortenBox } from "./shorten.js";

const TYPING_PAUSE_MS = 150;

/** @type {[string, string][]} */
const VIEWS = [
  ["", "Newest first"],
  ["clicks", "Most clicked"],
  ["dead", "Dead destination"],
  ["deleted", "Deleted"],
];

/** @param {View} view */
export function linksPage(view) {
  let { query } = view;
  const scope = scopeFilters();
  const loadTags = () => tagNames(view.signal).then(scope.setTags, () => scope.setTags([]));
  const list = new LinkList(view.signal, loadTags);
  const search = searchBox(view.signal);
  /** @type {HTMLSelectElement} */
  const views = select("view", VIEWS, null, {
    "aria-label": "View",
    onchange: () => go(hrefWith({ view: views.value })),
  });
  const everyones = h("a", "button", icon("person"), "One maker’s links", icon("close"));

  /** @param {URLSearchParams} next */
  function show(next) {
    query = next;
    if (search.value.trim() !== (query.get("q") ?? "")) search.value = query.get("q") ?? "";
    scope.show(query);
    views.value = query.get("view") ?? "";
    views.classList.toggle("chosen", views.value !== "");
    list.load({
      sort: views.value === "clicks" && "clicks",
      dead: views.value === "dead",
      deleted: views.value === "deleted",
      q: query.get("q"),
      tag: query.get("tag"),
      domain: query.get("domain"),
      created_by: query.get("created_by"),
    });
    everyones.hidden = !query.has("created_by");
    everyones.href = hrefWith({ created_by: null });
  }
  view.follow(show);
  show(query);
  loadTags();

  /** @param {string} format @param {string} name @returns {import("../ui/menu.js").Item} */
  const exporting = (format, name) => ({
    label: `${query.has("tag") || query.has("domain") ? `Links of ${query.get("tag") ?? query.get("domain")}` : query.has("created_by") ? "This maker’s links" : "All links"} as ${name}`,
    icon: "file",
    run: () =>
      download(`links.${format}`, "export", {
        format,
        tag: query.get("tag"),
        domain: query.get("domain"),
        created_by: query.get("created_by"),
      }),
  });
  /** @returns {import("../ui/menu.js").Item} */
  function zipping() {
    const [tag, domain] = [query.get("tag"), query.get("domain")];
    const label = `QR codes of ${tag ?? domain ?? "all links"}`;
    return {
      label,
      icon: "qr",
      run: () => askForQrZip(label, { tag, domain }, domain ? [domain] : session.domains.map(({ name }) => name)),
    };
  }
  return [
    pageHead(
      "Links",
      may.write() &&
        menuButton(
          { class: "icon-button", "aria-label": "Work on many links", title: "Work on many links" },
          icon("more"),
          () => [
            { label: "A link for each row of a sheet", icon: "upload", run: () => go(href("sheet")) },
            { label: "Replace destinations", icon: "arrow", run: () => go(href("replace")) },
          ],
        ),
      menuButton({ class: "button" }, [icon("download"), "Export"], () => [
        exporting("csv", "CSV"),
        exporting("jsonl", "JSON Lines"),
        zipping(),
      ]),
      may.write() && h("a", { class: "button", href: href("new") }, icon("plus"), "New link"),
    ),
    may.write() && shortenBox((link) => (query.size ? go(href("")) : list.prepend(link)), view.signal),
    h(
      "div",
      "toolbar",
      h("div", "with-icon search", icon("search"), search, h("kbd", { "aria-hidden": true }, "/")),
      scope.elements,
      views,
      everyones,
    ),
    list.element,
  ];
}

/** @param {AbortSignal} signal */
function searchBox(signal) {
  const box = input("q", "", {
    type: "search",
    placeholder: "Search links",
    "aria-label": "Search links",
    maxlength: 500,
  });
  let pause = 0;
  box.addEventListener("input", () => {
    clearTimeout(pause);
    // One search is one step of Back, however many letters it has.
    const replace = new URLSearchParams(location.search).has("q");
    pause = setTimeout(() => signal.aborted || go(hrefWith({ q: box.value.trim() }), { replace }), TYPING_PAUSE_MS);
  });
  /** @param {KeyboardEvent} event */
  const jump = (event) => {
    const isTyping =
      event.target instanceof Element && event.target.closest("input:not([type=checkbox]), select, dialog");
    if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    box.select();
  };
  document.addEventListener("keydown", jump, { signal });
  return box;
}
