// A list that grows as it is scrolled. It never counts the links, so its cost does not depend on how many there are.

import { href } from "../address.js";
import { api, isAbort, latestOnly } from "../api.js";
import { may } from "../session.js";
import { button } from "../ui/buttons.js";
import { fill, h } from "../ui/dom.js";
import { empty, failure, skeleton } from "../ui/states.js";
import { bulkBar } from "./bulk.js";
import { LinkRow } from "./row.js";

const PAGE_SIZE = 50;
/** A search can answer with empty pages. After this many it waits to be asked for more. */
const MOST_EMPTY_PAGES = 40;
/** Each is a row of the page, so more would stall the browser. */
const MOST_SELECTED = 5000;

export class LinkList {
  /** @type {LinkRow[]} */
  rows = [];
  #list = h("ul", { class: "links", "aria-label": "Links" });
  #foot = h("div", "list-foot", skeleton(5));
  #bar = bulkBar(this);
  #nextSignal;
  #onEdited;
  /** @type {Params} */
  #filter = {};
  /** Made since the list was asked for, so its answer may lack them. @type {Set<LinkRow>} */
  #made = new Set();
  /** @type {(() => void) | undefined} */
  #loadMore;
  /** Set while more links may match. @type {(() => Promise<void>) | undefined} */
  #nextPage;
  #loading = Promise.resolve();
  #nearEnd = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && this.#loadMore?.(), {
    rootMargin: "600px",
  });

  /** @param {AbortSignal} signal @param {() => void} onEdited */
  constructor(signal, onEdited) {
    this.#nextSignal = latestOnly(signal);
    this.#onEdited = onEdited;
    this.element = h("div", "card link-list", may.write() && this.#bar.element, this.#list, this.#foot);
    signal.addEventListener("abort", () => this.#nearEnd.disconnect());
    // Whoever tries a new link in another tab expects to see the click on coming back.
    const recount = () => document.hidden || showClicks(this.rows.slice(0, PAGE_SIZE), signal);
    document.addEventListener("visibilitychange", recount, { signal });
  }

  /** The old rows stay, dimmed, until the new ones are here. @param {Params} filter */
  load(filter) {
    this.#filter = filter;
    this.#made.clear();
    this.#nextPage = undefined;
    this.#list.ariaBusy = "true";
    this.#page(null, this.#nextSignal());
  }

  get hasMore() {
    return this.#nextPage !== undefined;
  }

  /** Answers with whether the list still shows the same search. */
  async loadAll() {
    const filter = this.#filter;
    await this.#loading;
    while (this.#nextPage && this.#filter === filter && this.rows.length < MOST_SELECTED) {
      const asked = this.#nextPage;
      await asked();
      // It failed, and the foot of the list says why.
      if (this.#nextPage === asked) break;
    }
    return this.#filter === filter;
  }

  /** @param {Link} link */
  prepend(link) {
    if (this.rows.some((row) => row.link.id === link.id)) return;
    if (!this.rows.length) fill(this.#foot);
    const row = new LinkRow(link, this);
    row.setClicks(0);
    this.#made.add(row);
    this.rows.unshift(row);
    this.#list.prepend(row.element);
    this.selectionChanged();
  }

  /** @param {LinkRow[]} removed */
  edited(removed = []) {
    for (const row of removed) row.element.remove();
    this.rows = this.rows.filter((row) => row.element.parentNode);
    this.selectionChanged();
    this.#onEdited();
    if (!this.rows.length) this.load(this.#filter);
  }

  selectionChanged() {
    this.#bar.update();
  }

  /** @param {string | null} start @param {AbortSignal} signal */
  #page(start, signal) {
    this.#loading = this.#fetch(start, signal);
    return this.#loading;
  }

  /** @param {string | null} start @param {AbortSignal} signal @returns {Promise<void>} */
  async #fetch(start, signal) {
    this.#loadMore = undefined;
    if (start) fill(this.#foot, skeleton(2));
    let page;
    try {
      page = await nextLinks(this.#filter, start, signal);
    } catch (error) {
      if (isAbort(error)) return;
      this.#append([], !start);
      return fill(
        this.#foot,
        failure(error, () => this.#page(start, signal), clearFilters()),
      );
    }
    const { items, next_cursor: cursor } = page;
    const loadMore = cursor ? () => this.#page(cursor, signal) : undefined;
    this.#nextPage = loadMore;
    showClicks(this.#append(items, !start), signal);
    if (!loadMore) return fill(this.#foot, !this.rows.length && nothing(this.#filter));

    fill(this.#foot, button(items.length ? "Show more" : "Search older links", loadMore));
    if (items.length) this.#loadMore = loadMore;
    // Observing anew reports the foot even if it never left the screen.
    this.#nearEnd.disconnect();
    this.#nearEnd.observe(this.#foot);
  }

  /** @param {Link[]} links @param {boolean} replace */
  #append(links, replace) {
    if (replace) {
      for (const row of this.rows) if (!this.#made.has(row)) row.element.remove();
      this.rows = this.rows.filter((row) => this.#made.has(row));
    }
    const made = new Set([...this.#made].map((row) => row.link.id));
    const rows = links.filter((link) => !made.has(link.id)).map((link) => new LinkRow(link, this));
    this.rows = this.rows.concat(rows);
    this.#list.append(...rows.map((row) => row.element));
    this.#list.ariaBusy = null;
    this.selectionChanged();
    return rows;
  }
}

/** @param {Params} filter @param {string | null} cursor @param {AbortSignal} signal */
async function nextLinks(filter, cursor, signal) {
  for (let tries = 1; ; tries++) {
    /** @type {Page<Link>} */
    const page = await api("links", { params: { ...filter, limit: PAGE_SIZE, cursor }, signal });
    cursor = page.next_cursor;
    if (page.items.length || !cursor || tries === MOST_EMPTY_PAGES) return page;
  }
}

/** Totals come from another service, and the list is of use without them. @param {LinkRow[]} rows @param {AbortSignal} signal */
async function showClicks(rows, signal) {
  if (!rows.length) return;
  const ids = rows.map((row) => row.link.id).join(",");
  /** @type {Page<LinkTotal> | null} */
  const totals = await api("stats/totals", { params: { ids }, signal }).catch(() => null);
  const clicks = new Map(totals?.items.map((total) => [total.id, total.clicks]));
  for (const row of rows) row.setClicks(clicks.get(row.link.id) ?? null);
}

const clearFilters = () => h("a", { class: "button", href: href("") }, "Show all links");

/** @param {Params} filter */
function nothing(filter) {
  const { deleted, dead, sort, ...narrowing } = filter;
  const isNarrowed = Object.values(narrowing).some(Boolean);
  if (deleted && !isNarrowed)
    return empty(
      "trash",
      "No deleted links",
      "A deleted link waits here until it is restored or purged.",
      clearFilters(),
    );
  if (dead && !isNarrowed)
    return empty(
      "check",
      "No link is marked",
      "Destinations are checked only if Firn runs with --check-destinations.",
      clearFilters(),
    );
  if (isNarrowed) {
    return empty(
      "search",
      "No link matches",
      "A search finds the beginnings of words in codes, titles, notes, destinations and tags. A short URL or a domain works too.",
      clearFilters(),
    );
  }
  if (!may.write()) return empty("link", "No links yet", "They appear here once someone makes them.");
  const importing = may.import() && h("a", { class: "button", href: href("import") }, "Import links");
  return empty(
    "link",
    "No links yet",
    "Paste a URL above to make your first, or bring your links from another shortener.",
    importing,
  );
}
