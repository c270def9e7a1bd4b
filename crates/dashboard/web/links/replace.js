// Changing the beginning of many destinations. What is replaced is always what was last shown.

import { post, tagNames } from "../api.js";
import { bare, count } from "../format.js";
import { guardLeaving } from "../router.js";
import { button } from "../ui/buttons.js";
import { fill, h } from "../ui/dom.js";
import { asOptions, field, form, select, submit, urlInput } from "../ui/form.js";
import { pageHead } from "../ui/layout.js";
import { notice, skeleton } from "../ui/states.js";
import { backToLinks } from "./head.js";
import { changeList } from "./history.js";

/** @typedef {Schemas["ReplacedLink"]} Replaced */

const LINKS_AT_ONCE = 500;

/** @param {View} view */
export async function replacePage({ signal }) {
  const from = urlInput("old", "", { required: true, placeholder: "old.example.com/docs", "data-first": true });
  const to = urlInput("new", "", { required: true, placeholder: "docs.example.com" });
  const tag = select("tag", [["", "All links"], ...asOptions(await tagNames(signal))]);
  const outcome = h("div", { class: "stack", "aria-live": "polite" });
  const fields = h(
    "fieldset",
    "card padded stack",
    h(
      "div",
      "columns three",
      field("Destinations that begin with", from),
      field("Shall begin with", to),
      field("Only links with the tag", tag),
    ),
    h("p", "hint", "Rules, fallbacks and templates change too. You see each change before it is made."),
    h("div", "actions end", submit("Show the changes")),
  );
  let isReplacing = false;
  guardLeaving(() => isReplacing);
  fields.addEventListener("input", () => fill(outcome));

  /** @param {boolean} isDry */
  async function run(isDry) {
    /** @type {Replaced[]} */
    const links = [];
    const asked = { old: from.value, new: to.value, tag: tag.value || null, dry_run: isDry };
    [fields.disabled, isReplacing] = [true, !isDry];
    fill(outcome, skeleton(3));
    try {
      let cursor = null;
      do {
        /** @type {Page<Replaced>} */
        const page = await post("replace", { ...asked, cursor });
        links.push(...page.items);
        cursor = page.next_cursor;
      } while (cursor && !signal.aborted);
    } catch (error) {
      fill(outcome, !isDry && notice("Only some links may have changed. Run it again to finish.", "warn"));
      throw error;
    } finally {
      [fields.disabled, isReplacing] = [false, false];
    }
    const ready = links.filter((link) => !link.error).length;
    const action = isDry && ready > 0 && button(`Change ${count(ready, "link")}`, () => run(false), "primary");
    fill(outcome, report(links, isDry), h("div", "actions end save-bar", action));
  }
  return [
    backToLinks(),
    pageHead("Replace destinations"),
    h(
      "div",
      "stack",
      form(() => run(true), fields),
      outcome,
    ),
  ];
}

/** @param {Replaced[]} links @param {boolean} isDry */
function report(links, isDry) {
  const [refused, changed] = [links.filter((link) => link.error), links.filter((link) => !link.error)];
  const title = isDry
    ? `${count(changed.length, "link")} would change. Nothing has changed yet.`
    : `Changed ${count(changed.length, "link")}`;
  const [waiting, list, more] = [[...refused, ...changed], h("ol", "timeline"), button("Show more", showMore, "small")];
  function showMore() {
    const entry = (/** @type {Replaced} */ { short_url, changes, error }) =>
      h(
        "li",
        null,
        h("strong", null, bare(short_url)),
        error ? notice(`Left as it is: ${error.detail}`, "warn") : changeList(changes),
      );
    list.append(...waiting.splice(0, LINKS_AT_ONCE).map(entry));
    more.hidden = !waiting.length;
  }
  showMore();
  return h(
    "section",
    { class: "card padded stack", "aria-label": "Changes" },
    h("h2", null, links.length ? title : "No destination begins like that"),
    refused.length > 0 && h("p", "hint", `${count(refused.length, "other link")} cannot be changed.`),
    list,
    more,
  );
}
