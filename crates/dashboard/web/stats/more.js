// What else can be done with the link or the tag that the analytics page shows.

import { href } from "../address.js";
import { go } from "../router.js";
import { may } from "../session.js";
import { askToShare } from "../settings/shares.js";
import { icon } from "../ui/icons.js";
import { menuButton } from "../ui/menu.js";

export const moreMenu = () =>
  menuButton({ class: "button", "aria-label": "Share, compare or follow" }, icon("more"), () => {
    const query = new URLSearchParams(location.search);
    const [code, tag, domain] = ["code", "tag", "domain"].map((name) => query.get(name));
    const subject = code ? { code, domain } : { tag };
    return [
      Boolean(code || tag) &&
        may.share() && { label: "Share this report", icon: "people", run: () => askToShare(subject) },
      { label: "Compare with another", icon: "chart", run: () => go(href("compare", subject)) },
      { label: "Live clicks", icon: "clock", run: () => go(href("clicks", { code, tag, domain })) },
    ];
  });
