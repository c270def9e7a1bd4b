import { everyItem } from "../api.js";
import { date } from "../format.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field, input } from "../ui/form.js";
import { table } from "../ui/layout.js";
import { empty } from "../ui/states.js";
import { addButton, change, removeButton, settingsFrame } from "./frame.js";

/** @param {View} view */
export async function blockedPage({ signal }) {
  const hosts = await everyItem("blocked-hosts", signal);
  return settingsFrame(
    "blocked",
    "New links to a blocked host are refused, and existing ones stop redirecting.",
    addButton("Block a host", add),
    hosts.length
      ? table(["Host", "Blocked on", ""], hosts.map(cells))
      : empty("ban", "No host is blocked", "Block one if your links are used to send people somewhere harmful."),
  );
}

/** @param {{ name: string, created_at: string }} host */
const cells = ({ name, created_at }) => [
  h("strong", null, name),
  date(created_at),
  removeButton({
    verb: "Unblock",
    name,
    path: `blocked-hosts/${encodeURIComponent(name)}`,
    done: "The host is unblocked.",
    warning: "Links to it redirect again.",
  }),
];

function add() {
  const name = input("name", "", { required: true, placeholder: "example.net" });
  const action = () => change("The host is blocked.", "POST", "blocked-hosts", { name: name.value });
  ask(
    { title: "Block a host", verb: "Block", danger: true, action },
    field("Host", name, "Its subdomains are blocked with it."),
  );
}
