import { href, queryString } from "../address.js";
import { everyItem } from "../api.js";
import { may } from "../session.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field, input } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { table, tagChip } from "../ui/layout.js";
import { empty } from "../ui/states.js";
import { addButton, change, removeButton, settingsFrame } from "./frame.js";

/** @param {View} view */
export async function tagsPage({ signal }) {
  const tags = await everyItem("tags", signal);
  return settingsFrame(
    "tags",
    "Tags group links, in the list and in analytics.",
    may.manageTags() && addButton("Add a tag", add),
    tags.length
      ? table(["Tag", ""], tags.map(cells))
      : empty("tag", "No tags yet", "A tag appears here once a link carries it."),
  );
}

/** @param {{ name: string }} tag */
function cells({ name }) {
  const [path, warning] = [
    `tags${queryString({ name })}`,
    "It is taken off every link that carries it. The links stay.",
  ];
  const label = `Analytics of ${name}`;
  return [
    tagChip(name, href("", { tag: name })),
    [
      h(
        "a",
        { class: "icon-button", href: href("analytics", { tag: name }), "aria-label": label, title: label },
        icon("chart"),
      ),
      may.manageTags() && removeButton({ verb: "Remove", name, path, done: "The tag is removed.", warning }),
    ],
  ];
}

function add() {
  const name = input("name", "", { required: true });
  ask(
    {
      title: "Add a tag",
      verb: "Add",
      action: () => change("The tag is added.", "POST", "tags", { name: name.value }),
    },
    field("Name", name),
  );
}
