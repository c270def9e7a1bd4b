import { api, everyItem } from "../api.js";
import { count, date, number } from "../format.js";
import { reload } from "../router.js";
import { button } from "../ui/buttons.js";
import { ask, dialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field, input } from "../ui/form.js";
import { table } from "../ui/layout.js";
import { empty, notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";
import { addButton, change, removeButton, settingsFrame } from "./frame.js";

/** @param {View} view */
export async function blockedPage({ signal }) {
  const [hosts, lists] = await Promise.all([everyItem("blocked-hosts", signal), everyItem("block-lists", signal)]);
  return settingsFrame(
    "blocked",
    "New links to a blocked host are refused, and existing ones stop redirecting.",
    h("div", "actions", button("Load a list", load), addButton("Block a host", add)),
    [
      lists.length > 0 && table(["Block list", "Hosts", "Loaded on", ""], lists.map(listCells)),
      hosts.length > 0 && table(["Host", "Blocked on", ""], hosts.map(cells)),
      hosts.length + lists.length === 0 &&
        empty("ban", "No host is blocked", "Block one if your links are used to send people somewhere harmful."),
    ],
  );
}

/** @param {Schemas["BlockedHost"]} host */
const cells = ({ name, created_at }) => [
  h("strong", null, name),
  date(created_at),
  removeButton({
    verb: "Unblock",
    name,
    path: `blocked-hosts/${encodeURIComponent(name)}`,
    done: () => outcomeOfUnblocking(name),
    warning: "Links to it redirect again, unless a parent of it or a block list blocks it too.",
  }),
];

/** @param {string} name */
async function outcomeOfUnblocking(name) {
  /** @type {Schemas["Blocker"]} */
  const { blocked_by: entry, list } = await api(`blocked-hosts/${encodeURIComponent(name)}`);
  if (!entry) return "The host is unblocked.";
  return `The entry is removed, but ${name} is still blocked ${list ? `by the list ${list}` : `as a part of ${entry}`}.`;
}

function add() {
  const name = input("name", "", { required: true, placeholder: "example.net" });
  const action = () => change("The host is blocked.", "POST", "blocked-hosts", { name: name.value });
  ask(
    { title: "Block a host", verb: "Block", danger: true, action },
    field("Host", name, "Its subdomains are blocked with it."),
  );
}

/** @param {Schemas["BlockList"]} list */
const listCells = ({ name, hosts, loaded_at }) => [
  h("strong", null, name),
  number(hosts),
  date(loaded_at),
  removeButton({
    verb: "Remove",
    name,
    path: `block-lists/${encodeURIComponent(name)}`,
    done: "The list is removed.",
    warning: "Links to its hosts redirect again, unless something else blocks them.",
  }),
];

function load() {
  const picker = h("input", { type: "file", name: "body", required: true });
  async function action() {
    const [file] = picker.files ?? [];
    const name = file.name.replace(/(.)\.[^.]*$/, "$1");
    /** @type {Schemas["LoadedBlockList"]} */
    const list = await api(`block-lists/${encodeURIComponent(name)}`, { method: "PUT", file, long: true });
    toast(`The list blocks ${count(list.hosts, "host")}.`);
    reload();
    if (!list.skipped) return;
    const lines = list.first_skipped.map(({ line, text }) => [String(line), text]);
    const warning = notice(`Skipped ${count(list.skipped, "line")}, which named no whole host.`, "warn");
    // After the first dialog has closed, which would otherwise take the focus back.
    setTimeout(() => dialog("Some lines block nothing", h("div", "stack", warning, table(["Line", "Text"], lines))));
  }
  ask(
    { title: "Load a block list", verb: "Load", danger: true, action },
    field(
      "File",
      picker,
      "One host a line, a hosts file or an ad blocker’s list. It replaces a list of the same name.",
    ),
  );
}
