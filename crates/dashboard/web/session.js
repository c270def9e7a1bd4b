// The key that is signed in, and what it may do.

import { ApiError, api, credentials, everyItem } from "./api.js";

const SAVED = "firn.key";

export const isDemo = document.documentElement.dataset.demo === "true";

export const session = {
  me: /** @type {Key} */ ({}),
  domains: /** @type {Domain[]} */ ([]),
};

/** Those that a new link can go on. No visit to a host such as bit.ly reaches Firn. @returns {[string, string][]} */
export const domainChoices = () =>
  session.domains.filter((domain) => !domain.unservable).map((domain) => [domain.name, domain.display_name]);

export const may = {
  write: () => session.me.scopes.some((scope) => scope !== "read"),
  manageTags: () => may.write() && !session.me.domains,
  administer: () => session.me.scopes.includes("admin") && !session.me.domains,
};

export const savedKey = () => sessionStorage.getItem(SAVED) ?? localStorage.getItem(SAVED);

/** @param {string} key @param {boolean} [lasting] Whether it outlives the tab. Unset, it is not saved again. */
export async function signIn(key, lasting) {
  const wrong = ApiError.inField("key", "This key does not work. It may be mistyped, expired or revoked.");
  // No header can hold anything else.
  if (!/^[!-~]+$/.test(key)) throw wrong;
  credentials.key = key;
  try {
    session.me = await api("me");
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 401)) throw error;
    forget();
    throw wrong;
  }
  await reloadDomains();
  if (lasting !== undefined) {
    forget();
    (lasting ? localStorage : sessionStorage).setItem(SAVED, key);
  }
  // Starting again finds the key refused, and says so on the sign-in page.
  credentials.onRefused = () => location.reload();
}

export async function reloadDomains() {
  session.domains = await everyItem("domains");
}

export function signOut() {
  forget();
  location.reload();
}

export function watchOtherTabs() {
  addEventListener("storage", (event) => {
    if (event.key === SAVED && event.oldValue === credentials.key) location.reload();
  });
}

function forget() {
  sessionStorage.removeItem(SAVED);
  localStorage.removeItem(SAVED);
}
