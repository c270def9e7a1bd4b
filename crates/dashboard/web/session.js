// Who is signed in, in which workspace, and what they may do.

import { APP } from "./address.js";
import { ApiError, api, credentials, everyItem } from "./api.js";

const SAVED = "firn.key";
const WORKSPACE = "firn.workspace";

export const isDemo = document.documentElement.dataset.demo === "true";

export const session = {
  /** A person is described as a key too, with an `account`. */
  me: /** @type {Key} */ ({}),
  ways: /** @type {Schemas["SignInOptions"]} */ ({ passwords: true, has_accounts: true }),
  /** Those that they are in. */
  workspaces: /** @type {Schemas["Workspace"][]} */ ([]),
  domains: /** @type {Domain[]} */ ([]),
};

/** Until there are several, the app does not speak of workspaces. */
export const hasWorkspaces = () => session.workspaces.length > 1;

export const isAdminKey = () => session.me.id === "0";

/** Those that a new link can go on. No visit to a host such as bit.ly reaches Firn. @returns {[string, string][]} */
export const domainChoices = () =>
  session.domains.filter((domain) => !domain.unservable).map((domain) => [domain.name, domain.display_name]);

export const may = {
  write: () => session.me.role !== "viewer",
  import: () => may.write() && session.me.role !== "author",
  manageTags: () => may.import() && !session.me.domains,
  share: () => may.import() && !session.me.domains,
  administer: () => session.me.role === "admin" && !session.me.domains,
  manageServer: () => session.me.server_admin === true,
  /** @param {string | null} domain Without one, any. */
  readMisses: (domain) =>
    session.me.role !== "author" &&
    (session.me.workspace === "default" ||
      session.domains.some(({ name, workspace }) => workspace && (!domain || name === domain))),
};

export const savedKey = () => sessionStorage.getItem(SAVED) ?? localStorage.getItem(SAVED);

/** A key must work without them, as it does while the store is down. */
export async function readWays() {
  session.ways = await api("sign-in").catch(() => session.ways);
}

/** @param {string} key @param {boolean} [lasting] Whether it outlives the tab. Unset, it is not saved again. */
export async function signIn(key, lasting) {
  const wrong = ApiError.inField("key", "This key does not work. It may be mistyped, expired or revoked.");
  // No header can hold anything else.
  if (!/^[!-~]+$/.test(key)) throw wrong;
  try {
    await enter(key);
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 401)) throw error;
    forgetKey();
    throw wrong;
  }
  if (lasting !== undefined) {
    forgetKey();
    (lasting ? localStorage : sessionStorage).setItem(SAVED, key);
  }
}

/** @param {string} key Empty for the session's cookie. */
export async function enter(key) {
  Object.assign(credentials, { key, workspace: "" });
  [session.me, session.workspaces] = await Promise.all([api("me"), everyItem("workspaces")]);
  session.workspaces = session.workspaces.filter(({ role }) => role);
  // Each tab keeps its own, and a new one begins in the last that was chosen.
  const chosen = sessionStorage.getItem(WORKSPACE) ?? localStorage.getItem(WORKSPACE);
  credentials.workspace = session.workspaces.find(({ name }) => name === chosen)?.name ?? session.me.workspace;
  if (credentials.workspace !== session.me.workspace) session.me = await api("me");
  if (hasWorkspaces()) sessionStorage.setItem(WORKSPACE, credentials.workspace);
  await reloadDomains();
  // Starting again finds the key or the session refused, and shows the sign-in page.
  credentials.onRefused = () => location.reload();
}

/** Starts the app anew, as the person whose cookie was just set. @param {string} [workspace] */
export function restartAsPerson(workspace) {
  forgetKey();
  if (workspace) switchTo(workspace);
  else location.assign(APP);
}

/** @param {string} workspace @param {string} [page] */
export function switchTo(workspace, page = "") {
  for (const storage of [sessionStorage, localStorage]) storage.setItem(WORKSPACE, workspace);
  location.assign(APP + page);
}

export async function reloadDomains() {
  session.domains = await everyItem("domains");
}

export async function signOut() {
  // A key may have been used beside a session, which must not take over when the key is gone.
  if (session.me.account || session.ways.signed_in) {
    Object.assign(credentials, { key: "", workspace: "" });
    await api("sessions/current", { method: "DELETE" }).catch((error) => {
      if (error.status !== 401) throw error;
    });
  }
  forgetKey();
  location.reload();
}

export function watchOtherTabs() {
  addEventListener("storage", (event) => {
    if (event.key === SAVED && event.oldValue === credentials.key) location.reload();
  });
}

function forgetKey() {
  sessionStorage.removeItem(SAVED);
  localStorage.removeItem(SAVED);
}
