// What surrounds every page.

import { APP, href, LOGO } from "./address.js";
import { firstAccountOffer } from "./entry/first-account.js";
import { workspaceSwitcher } from "./people/workspaces.js";
import { go } from "./router.js";
import { isDemo, may, session, signOut } from "./session.js";
import { fill, h } from "./ui/dom.js";
import { icon } from "./ui/icons.js";
import { menuButton } from "./ui/menu.js";

const THEME = "firn.theme";

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "system";
}

export function showShell() {
  const main = h("main", { tabindex: -1 });
  /** @param {string} page @param {import("./ui/icons.js").Icon} symbol @param {string} label */
  const entry = (page, symbol, label) => h("a", { href: href(page), "data-section": page }, icon(symbol), label);
  const nav = h(
    "nav",
    { class: "sections", "aria-label": "Main" },
    entry("", "link", "Links"),
    entry("analytics", "chart", "Analytics"),
    may.import() && entry("import", "upload", "Import"),
    entry("domains", "sliders", "Settings"),
  );
  const header = h(
    "header",
    "top",
    h("button", { class: "button skip", onclick: () => main.focus() }, "Skip to the content"),
    h(
      "div",
      "top-row",
      h("a", { class: "brand", href: href("") }, h("img", { src: LOGO, alt: "", width: 26, height: 26 }), "Firn"),
      nav,
      isDemo && h("span", "badge warn", "Demo · made-up data"),
      workspaceSwitcher(),
      account(),
    ),
  );
  fill(document.body, header, firstAccountOffer(), main, h("div", { id: "toasts", role: "status" }));
  return { main, nav };
}

function account() {
  /** @param {string} name @param {import("./ui/icons.js").Icon} symbol @param {string} label */
  const theme = (name, symbol, label) => ({
    label,
    icon: symbol,
    checked: document.documentElement.dataset.theme === name,
    run() {
      localStorage.setItem(THEME, name);
      applyTheme();
    },
  });
  const person = session.me.account;
  const label = [icon(person ? "person" : "key"), h("span", "clip", person?.name ?? session.me.name), icon("down")];
  return menuButton({ class: "button quiet account", "aria-label": `Signed in as ${session.me.name}` }, label, () => [
    theme("system", "desktop", "Match the system"),
    theme("light", "sun", "Light"),
    theme("dark", "moon", "Dark"),
    "divider",
    Boolean(person) && { label: "Your account", icon: "person", run: () => go(href("account")) },
    { label: "API docs", icon: "file", run: () => open(new URL("../api/docs", APP), "_blank", "noopener") },
    { label: "Sign out", icon: "exit", run: signOut },
  ]);
}
