// The address says what is shown, so a view can be shared and Back works.

import { APP, href } from "./address.js";
import { isAbort } from "./api.js";
import { session } from "./session.js";
import { fill, h } from "./ui/dom.js";
import { empty, failure, skeleton } from "./ui/states.js";

/**
 * @typedef {object} Route
 * @property {string} title
 * @property {string} section The entry of the main menu that it belongs to.
 * @property {(view: View) => Child | Promise<Child>} page
 * @property {() => boolean} [allowed]
 */

/** @typedef {{ identity: string, left: AbortController, follower?: (query: URLSearchParams) => void }} Shown */

/** @type {(rebuild?: boolean) => void} */
let show;
/** @type {(() => boolean) | undefined} */
let hasUnsavedWork;
let shownAddress = "";

/** @param {string} address @param {{ replace?: boolean }} [options] */
export function go(address, { replace } = {}) {
  if (!mayLeave()) return;
  const isSame = address === location.pathname + location.search;
  history.replaceState({ scrolled: scrollY }, "");
  history[replace || isSame ? "replaceState" : "pushState"](null, "", address);
  show();
}

/** Builds the page again from fresh data. */
export const reload = () => show(true);

/** Leaving the page then asks first. @param {() => boolean} check */
export function guardLeaving(check) {
  hasUnsavedWork = check;
}

const mayLeave = () => !hasUnsavedWork?.() || confirm("Leave this page? What is unfinished here will be lost.");

/** @param {{ main: HTMLElement, nav: HTMLElement }} shell @param {Record<string, Route>} routes */
export function startRouter({ main, nav }, routes) {
  /** @type {Shown | undefined} */
  let shown;
  show = async (rebuild) => {
    shownAddress = location.href;
    const name = location.pathname.slice(APP.pathname.length).replace(/\/$/, "");
    const query = new URLSearchParams(location.search);
    const identity = JSON.stringify([name, query.get("code"), query.has("code") && query.get("domain")]);
    if (!rebuild && shown?.follower && shown.identity === identity) return shown.follower(query);

    shown?.left.abort();
    hasUnsavedWork = undefined;
    /** @type {Shown} */
    const mine = { identity, left: new AbortController() };
    shown = mine;
    const { signal } = mine.left;
    const route = Object.hasOwn(routes, name) ? routes[name] : undefined;
    document.title = `${route?.title ?? "Not found"} · Firn`;
    const section = query.has("code") ? "" : route?.section;
    for (const entry of nav.querySelectorAll("a")) {
      entry.ariaCurrent = entry.dataset.section === section ? "page" : null;
    }

    // A quick page replaces the old one with no flash between.
    const slow = setTimeout(() => signal.aborted || fill(main, skeleton(4)), 200);
    const content = await build(route, { query, signal, follow: (follower) => (mine.follower = follower) });
    clearTimeout(slow);
    if (signal.aborted) return;
    fill(main, content);
    if (!rebuild) returnTo(history.state?.scrolled ?? 0, main, signal);
    // On a phone, focusing a box would cover half the page with the keyboard.
    const first = matchMedia("(hover: hover)").matches ? main.querySelector("[data-first]") : null;
    (first instanceof HTMLElement ? first : main).focus({ preventScroll: true });
  };

  history.scrollRestoration = "manual";
  addEventListener("popstate", () => (mayLeave() ? show() : history.pushState(null, "", shownAddress)));
  addEventListener("beforeunload", (event) => hasUnsavedWork?.() && event.preventDefault());
  document.addEventListener("click", followInPlace);
  show();
}

/** @param {Route | undefined} route @param {View} view @returns {Promise<Child>} */
async function build(route, view) {
  const home = h("a", { class: "button", href: href("") }, "Go to your links");
  /** @param {string} title @param {Child} content */
  const alone = (title, content) => [h("h1", "unseen", title), h("div", "card", content)];
  if (!route) return alone("Not found", empty("search", "There is no such page", "Check the address.", home));
  if (route.allowed?.() === false) {
    const [who, advice] = session.me.account
      ? ["Your role", "Ask an admin for another."]
      : ["This key", "Sign in with a key that may."];
    return alone(route.title, empty("lock", `${who} may not do that`, advice, home));
  }
  try {
    return await route.page(view);
  } catch (error) {
    return !isAbort(error) && alone(route.title, failure(error, reload, home));
  }
}

/** A page grows as its data comes, so this goes on until the place is reached or the viewer moves.
 * @param {number} top @param {HTMLElement} main @param {AbortSignal} signal */
function returnTo(top, main, signal) {
  scrollTo(0, top);
  if (scrollY >= top) return;
  const growing = new ResizeObserver(() => {
    scrollTo(0, top);
    if (scrollY >= top - 1) growing.disconnect();
  });
  growing.observe(main);
  for (const type of ["wheel", "pointerdown", "keydown"])
    addEventListener(type, () => growing.disconnect(), { signal });
  signal.addEventListener("abort", () => growing.disconnect());
}

/** @param {MouseEvent} event */
function followInPlace(event) {
  const anchor = event.target instanceof Element ? event.target.closest("a") : null;
  const elsewhere = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
  if (!anchor || elsewhere || anchor.target || !anchor.href.startsWith(APP.href)) return;
  event.preventDefault();
  go(anchor.pathname + anchor.search);
}
