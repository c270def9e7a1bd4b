// The start: sign in, then show the page that the address names.

import { editPage, newPage } from "./editor/page.js";
import { importPage } from "./import/page.js";
import { historyPage } from "./links/history.js";
import { linksPage } from "./links/page.js";
import { startRouter } from "./router.js";
import { isDemo, may, savedKey, signIn, watchOtherTabs } from "./session.js";
import { blockedPage } from "./settings/blocked.js";
import { domainsPage } from "./settings/domains.js";
import { keysPage } from "./settings/keys.js";
import { tagsPage } from "./settings/tags.js";
import { applyTheme, showShell } from "./shell.js";
import { askForKey } from "./sign-in.js";
import { statsPage } from "./stats/page.js";

applyTheme();
watchOtherTabs();

// `firn demo` prints an address with its key in it. A real server takes no key from an address that anyone can send.
const offered = isDemo ? new URLSearchParams(location.hash.slice(1)).get("key") : null;
if (offered) history.replaceState(null, "", location.pathname + location.search);

const key = offered ?? savedKey();
if (key) await signIn(key, offered ? true : undefined).catch(askForKey);
else await askForKey();

startRouter(showShell(), {
  "": { title: "Links", section: "", page: linksPage },
  new: { title: "New link", section: "", page: newPage, allowed: may.write },
  edit: { title: "Edit link", section: "", page: editPage },
  history: { title: "History", section: "", page: historyPage },
  analytics: { title: "Analytics", section: "analytics", page: statsPage },
  import: { title: "Import", section: "import", page: importPage, allowed: may.write },
  domains: { title: "Domains", section: "domains", page: domainsPage },
  tags: { title: "Tags", section: "domains", page: tagsPage },
  keys: { title: "API keys", section: "domains", page: keysPage, allowed: may.administer },
  blocked: { title: "Blocked hosts", section: "domains", page: blockedPage, allowed: may.administer },
});
