import { href } from "../address.js";
import { bare } from "../format.js";
import { hasWorkspaces, may, reloadDomains, session } from "../session.js";
import { iconButton } from "../ui/buttons.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { asOptions, checkbox, field, input, select, urlInput } from "../ui/form.js";
import { table } from "../ui/layout.js";
import { certificateCell, dnsAdvice, followCertificates } from "./certificates.js";
import { addButton, change, removeButton, settingsFrame } from "./frame.js";
import { identityFields } from "./identity.js";

/** @param {View} view */
export async function domainsPage({ signal }) {
  await reloadDomains();
  followCertificates(signal);
  const https = session.domains.some((domain) => domain.certificate) ? ["HTTPS"] : [];
  return settingsFrame(
    "domains",
    "Each domain has codes of its own. Point its DNS at this server, and add it here.",
    may.administer() && addButton("Add a domain", () => edit()),
    table(
      ["Domain", ...https, "Home page leads to", "Unknown codes lead to", ""],
      session.domains.map((domain) => cells(domain, https.length > 0)),
    ),
  );
}

/** @param {Domain} domain @param {boolean} withHttps */
function cells(domain, withHttps) {
  const { name } = domain;
  const mayChange = may.administer() && (domain.workspace !== null || may.manageServer());
  /** @param {"root_url" | "not_found_url"} kind */
  const target = (kind) => [
    domain[kind] ? bare(domain[kind]) : h("span", "hint", "A plain page"),
    domain.blocked_targets.includes(kind) && [" ", h("span", "badge wrong", "Blocked host")],
  ];
  const warning =
    "Its short links stop working. They, their clicks and its targets are kept, and come back if you add it again.";
  return [
    h(
      "div",
      "line wraps",
      h("a", { class: "strong", href: href("", { domain: name }) }, domain.display_name),
      domain.unservable && h("span", "badge warn", "Visits never reach Firn"),
      domain.default && h("span", "badge info", "Default"),
      hasWorkspaces() && !domain.workspace && h("span", "badge", "Shared"),
    ),
    ...(withHttps ? [certificateCell(domain, mayChange)] : []),
    target("root_url"),
    target("not_found_url"),
    mayChange && [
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
  const owners = asOptions(session.workspaces.map(({ name }) => name));
  const owner = select(
    "workspace",
    [["", "Every workspace"], ...owners],
    domain ? (domain.workspace ?? "") : session.me.workspace,
  );
  const mayGive = hasWorkspaces() && may.manageServer();
  const identity = domain && identityFields(domain);
  async function action() {
    const whose = mayGive && { workspace: owner.value || null };
    const json = {
      root_url: root.value.trim() || null,
      not_found_url: notFound.value.trim() || null,
      forward_not_found: forward.control.checked,
    };
    if (domain) {
      const fields = { ...json, ...whose, ...identity?.value() };
      await identity?.saveLogo();
      return change("Saved.", "PATCH", `domains/${encodeURIComponent(domain.name)}`, fields);
    }
    // A domain that comes back keeps the targets that are left empty here.
    const given = Object.fromEntries(Object.entries(json).filter(([, value]) => value));
    return change("The domain is added.", "POST", "domains", { ...given, ...whose, name: name.value });
  }
  ask(
    { title: domain ? `Edit ${domain.name}` : "Add a domain", verb: domain ? "Save" : "Add", action },
    !domain && field("Domain", name, dnsAdvice()),
    field("Home page leads to", root, "Optional. For visitors who type the domain alone."),
    field("Unknown codes lead to", notFound, "Optional. Without it, they see a “not found” page."),
    forward.element,
    mayGive &&
      field("Who may make links on it", owner, "Links that are on it already stay where they are, and go on working."),
    identity?.elements,
  );
}
