// A link's codes. A change to them is saved at once.

import { linkHref } from "../address.js";
import { api, linkPath } from "../api.js";
import { go, reload } from "../router.js";
import { button, iconButton } from "../ui/buttons.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { checkbox, field, input } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { section } from "../ui/layout.js";
import { toast } from "../ui/toast.js";

/** @param {Link} link @param {() => boolean} hasEdits */
export function codesSection(link, hasEdits) {
  const [path, params] = [`${linkPath(link.code)}/aliases`, { domain: link.domain }];
  /** The page is loaded anew afterwards, which would lose the form's edits. @param {() => unknown} action */
  const unlessEdited = (action) => () => {
    if (hasEdits()) throw new Error("Save your other changes first.");
    return action();
  };
  /** @param {Link} now */
  function show(now) {
    toast("Saved.");
    if (new URLSearchParams(location.search).get("code") === now.code) reload();
    else go(linkHref("edit", now), { replace: true });
  }
  /** @param {string} code @param {boolean} primary */
  const add = async (code, primary) => show(await api(path, { method: "POST", params, json: { code, primary } }));

  function askToAdd() {
    const code = input("code", "", { required: true, placeholder: "spring-sale" });
    const primary = checkbox(
      "primary",
      "Show this code from now on",
      true,
      `/${link.code} goes on working, and the statistics stay one.`,
    );
    ask(
      { title: "Add a code", verb: "Add", action: () => add(code.value.trim(), primary.control.checked) },
      field("New code", code),
      primary.element,
    );
  }
  /** @param {string} code */
  function askToRemove(code) {
    const purge = checkbox("purge", "Also free the code", false, "A printed link could then be given to someone else.");
    const action = async () =>
      show(
        await api(`${path}/${encodeURIComponent(code)}`, {
          method: "DELETE",
          params: { ...params, purge: purge.control.checked },
        }),
      );
    ask(
      { title: `Take off /${code}?`, verb: "Take off", danger: true, action },
      h("p", null, "Visitors who use it will be told that the link is gone."),
      purge.element,
    );
  }
  /** @param {string} code */
  const row = (code) =>
    h(
      "li",
      "line",
      h("strong", "clip apart", `/${code}`),
      code === link.code
        ? h("span", "badge info", "Shown")
        : [
            button(
              "Show this one",
              unlessEdited(() => add(code, true)),
              "small",
            ),
            iconButton(
              "trash",
              `Take off /${code}`,
              unlessEdited(() => askToRemove(code)),
            ),
          ],
    );
  return section("link", "Codes", "Mend a typo, or add another spelling", link.aliases.length > 0, [
    h("ul", { class: "stack tight", "aria-label": "Codes" }, [link.code, ...link.aliases].map(row)),
    h("div", "actions", button([icon("plus"), "Add a code"], unlessEdited(askToAdd), "small")),
  ]);
}
