import { ApiError, everyItem } from "../api.js";
import { ago, date } from "../format.js";
import { session } from "../session.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { asOptions, checkbox, field, input, select, timeInput, toggles } from "../ui/form.js";
import { section, table } from "../ui/layout.js";
import { empty } from "../ui/states.js";
import { addButton, change, removeButton, settingsFrame, showSecret } from "./frame.js";

/** The widest first. @type {[scope: string, label: string][]} */
const ACCESS = [
  ["admin", "Everything"],
  ["write", "Read and edit links"],
  ["read", "Read only"],
  ["convert", "Report conversions only"],
];

/** @param {View} view */
export async function keysPage({ signal }) {
  const keys = await everyItem("keys", signal);
  return settingsFrame(
    "keys",
    "A key signs in here and calls the API. The server’s own admin key is not listed.",
    addButton("Create a key", () => create(keys)),
    keys.length
      ? table(
          ["Name", "Access", "Domains", "Created", "Last used", "Expires", ""],
          keys.map((key) => cells(key, namesakes(keys, key.name) > 1)),
        )
      : empty("key", "No keys yet", "Give each program its own, so that a link’s history says which one changed it."),
  );
}

/** The server's own key is called admin. @param {Key[]} keys @param {string} name */
const namesakes = (keys, name) =>
  ["admin", ...keys.map((key) => key.name)].filter((other) => other.toLowerCase() === name.trim().toLowerCase()).length;

/** @param {Key} key @param {boolean} sharesName */
function cells(key, sharesName) {
  const { id, name: ownName, scopes, converts, domains, created_at, created_by, last_used_at, expires_at } = key;
  const name = sharesName ? `${ownName} (ID ${id})` : ownName;
  const isOwn = id === session.me.id;
  const warning = isOwn
    ? "You are signed in with it, and will be signed out."
    : "Whoever uses it loses access. This cannot be undone.";
  const hasExpired = expires_at && new Date(expires_at) <= new Date();
  return [
    h("div", "line wraps", h("strong", null, name), isOwn && h("span", "badge info", "Yours")),
    converts && scopes.join() === "read"
      ? "Read, and report conversions"
      : ACCESS.find(([scope]) => [...scopes, converts && "convert"].includes(scope))?.[1],
    domains?.join(", ") ?? "All",
    [date(created_at), created_by && h("div", "hint", `by ${created_by}`)],
    last_used_at ? ago(last_used_at) : h("span", "hint", "Not seen"),
    hasExpired ? h("span", "badge warn", "Expired") : expires_at ? date(expires_at) : "Never",
    removeButton({ verb: "Revoke", name, path: `keys/${id}`, done: "The key is revoked.", warning }),
  ];
}

/** @param {Key[]} keys */
function create(keys) {
  const name = input("name", "", { required: true, placeholder: "Newsletter tool" });
  const access = select("scopes", ACCESS, "write");
  const domains = toggles("domains", "Only these domains", asOptions(session.domains.map((domain) => domain.name)), []);
  domains.element.append(
    h("p", "hint", "With none chosen it reaches all. With some, it cannot manage keys or domains."),
  );
  const expires = timeInput("expires_at", null);
  const secret = input("secret", "", { autocomplete: "off" });
  const timed = checkbox(
    "timed_signatures",
    "Take time-limited signatures",
    false,
    "Some YOURLS plugins sign in no other way. The server then stores the key itself, and not only its hash.",
  );
  async function action() {
    if (namesakes(keys, name.value))
      throw ApiError.inField("name", "Another key has this name. Choose one that tells them apart.");
    const json = {
      name: name.value,
      scopes: [access.value],
      domains: domains.value().length ? domains.value() : null,
      expires_at: expires.value(),
      secret: secret.value.trim() || undefined,
      timed_signatures: timed.control.checked,
    };
    const { key } = await change("The key is created.", "POST", "keys", json);
    if (key) showSecret("Your new key", key, "Copy it now. It is never shown again.");
  }
  ask(
    { title: "Create a key", verb: "Create", action },
    field("Name", name),
    field("Access", access),
    session.domains.length > 1 && domains.element,
    field("Expires", expires.element, "Optional."),
    section("key", "Old clients", "For YOURLS and Shlink", false, [
      field(
        "Old token or key",
        secret,
        "Paste it, and the apps that hold it go on working. The server needs --compatible-apis.",
      ),
      timed.element,
    ]),
  );
}
