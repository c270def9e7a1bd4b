import { href } from "../address.js";
import { bare } from "../format.js";
import { may, reloadDomains, session } from "../session.js";
import { iconButton } from "../ui/buttons.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { checkbox, field, input, urlInput } from "../ui/form.js";
import { table } from "../ui/layout.js";
import { addButton, change, removeButton, settingsFrame } from "./frame.js";

export async function domainsPage() {
  await reloadDomains();
  return settingsFrame(
    "domains",
    "Each domain has codes of its own. Point its DNS at this server, and add it here.",
    may.administer() && addButton("Add a domain", () => edit()),
    table(["Domain", "Home page leads to", "Unknown codes lead to", ""], session.domains.map(cells)),
  );
}

/** @param {Domain} domain */
function cells(domain) {
  const { name } = domain;
  const target = (/** @type {string | null} */ url) => (url ? bare(url) : h("span", "hint", "A plain page"));
  const warning = "Its short links stop working. They and their clicks are kept, and come back if you add it again.";
  return [
    h(
      "div",
      "line wraps",
      h("a", { class: "strong", href: href("", { domain: name }) }, name),
      domain.default && h("span", "badge info", "Default"),
    ),
    target(domain.root_url),
    target(domain.not_found_url),
    may.administer() && [
      !domain.default &&
        removeButton({
          verb: "Remove",
          name,
          path: `domains/${encodeURIComponent(name)}`,
          done: "The domain is removed.",
          warning,
        }),
      iconButton("edit", `Edit ${name}`, () => edit(domain)),
    ],
  ];
}

/** @param {Domain} [domain] Without one, it adds one. */
function edit(domain) {
  const name = input("name", "", { required: true, placeholder: "go.example.com" });
  const [root, notFound] = [urlInput("root_url", domain?.root_url), urlInput("not_found_url", domain?.not_found_url)];
  const forward = checkbox(
    "forward_not_found",
    "Pass the unknown path on",
    domain?.forward_not_found ?? false,
    "So that your old shortener can answer it.",
  );
  function action() {
    const json = {
      root_url: root.value.trim() || null,
      not_found_url: notFound.value.trim() || null,
      forward_not_found: forward.control.checked,
    };
    if (domain) return change("Saved.", "PATCH", `domains/${encodeURIComponent(domain.name)}`, json);
    return change("The domain is added.", "POST", "domains", {
      ...json,
      name: name.value,
    });
  }
  ask(
    { title: domain ? `Edit ${domain.name}` : "Add a domain", verb: domain ? "Save" : "Add", action },
    !domain && field("Domain", name),
    field("Home page leads to", root, "Optional. For visitors who type the domain alone."),
    field("Unknown codes lead to", notFound, "Optional. Without it, they see a “not found” page."),
    forward.element,
  );
}
