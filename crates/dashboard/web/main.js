// The start: sign in, then show the page that the address names.

import { APP } from "./address.js";
import { editPage, newPage } from "./editor/page.js";
import { askToSignIn } from "./entry/sign-in.js";
import { joinPage, resetPage } from "./entry/tokens.js";
import { importPage } from "./import/page.js";
import { historyPage } from "./links/history.js";
import { linksPage } from "./links/page.js";
import { replacePage } from "./links/replace.js";
import { sheetPage } from "./links/sheet.js";
import { accountPage } from "./people/account.js";
import { auditPage } from "./people/audit.js";
import { membersPage } from "./people/members.js";
import { startRouter } from "./router.js";
import { enter, isDemo, may, readWays, savedKey, session, signIn, watchOtherTabs } from "./session.js";
import { appsPage } from "./settings/apps.js";
import { blockedPage } from "./settings/blocked.js";
import { conversionsPage } from "./settings/conversions.js";
import { domainsPage } from "./settings/domains.js";
import { keysPage } from "./settings/keys.js";
import { sharesPage } from "./settings/shares.js";
import { tagsPage } from "./settings/tags.js";
import { webhookPage } from "./settings/webhook.js";
import { webhooksPage } from "./settings/webhooks.js";
import { applyTheme, showShell } from "./shell.js";
import { comparePage } from "./stats/compare.js";
import { feedPage } from "./stats/feed.js";
import { statsPage } from "./stats/page.js";
import { sharedPage } from "./stats/shared.js";

applyTheme();
watchOtherTabs();

const [page, fragment] = [location.pathname.slice(APP.pathname.length), new URLSearchParams(location.hash.slice(1))];
const withToken = new Map(Object.entries({ join: joinPage, reset: resetPage, shared: sharedPage })).get(page);
if (page !== "shared") await readWays();
if (withToken) {
  // Opening a second link in this tab changes only the fragment.
  addEventListener("hashchange", () => location.reload());
  await withToken(fragment.get("token") ?? "");
} else {
  await identify();
  startRouter(showShell(), {
    "": { title: "Links", section: "", page: linksPage },
    new: { title: "New link", section: "", page: newPage, allowed: may.write },
    edit: { title: "Edit link", section: "", page: editPage },
    sheet: { title: "A link for each row", section: "", page: sheetPage, allowed: may.write },
    replace: { title: "Replace destinations", section: "", page: replacePage, allowed: may.write },
    history: { title: "History", section: "", page: historyPage },
    analytics: { title: "Analytics", section: "analytics", page: statsPage },
    compare: { title: "Compare", section: "analytics", page: comparePage },
    clicks: { title: "Live clicks", section: "analytics", page: feedPage },
    import: { title: "Import", section: "import", page: importPage, allowed: may.import },
    domains: { title: "Domains", section: "domains", page: domainsPage },
    tags: { title: "Tags", section: "domains", page: tagsPage },
    members: { title: "Members", section: "domains", page: membersPage, allowed: may.administer },
    keys: { title: "API keys", section: "domains", page: keysPage, allowed: may.administer },
    apps: { title: "Apps", section: "domains", page: appsPage, allowed: may.write },
    webhooks: { title: "Webhooks", section: "domains", page: webhooksPage, allowed: may.administer },
    webhook: { title: "Webhook", section: "domains", page: webhookPage, allowed: may.administer },
    conversions: { title: "Conversions", section: "domains", page: conversionsPage, allowed: may.administer },
    shares: { title: "Shared reports", section: "domains", page: sharesPage, allowed: may.share },
    blocked: { title: "Blocked hosts", section: "domains", page: blockedPage, allowed: may.manageServer },
    audit: { title: "Audit log", section: "domains", page: auditPage, allowed: may.administer },
    account: {
      title: "Your account",
      section: "account",
      page: accountPage,
      allowed: () => Boolean(session.me.account),
    },
  });
}

function identify() {
  // `firn demo` prints an address with its key in it. A real server takes no key from an address that anyone can send.
  const [offered, refusal] = [isDemo ? fragment.get("key") : null, fragment.get("refused")];
  if (offered || refusal) history.replaceState(null, "", location.pathname + location.search);
  const key = offered ?? savedKey();
  if (refusal) return askToSignIn(undefined, refusal);
  if (key) return signIn(key, offered ? true : undefined).catch(askToSignIn);
  // It is not known while too many are signing in, and a session works all the same.
  return session.ways.signed_in === false ? askToSignIn() : enter("").catch(() => askToSignIn());
}
