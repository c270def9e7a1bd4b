// Import: choose a file, read what would happen, then let it happen.

import { href } from "../address.js";
import { ApiError, isAbort, latestOnly } from "../api.js";
import { chosenFile, dropZone } from "../files.js";
import { count, number } from "../format.js";
import { guardLeaving, reload } from "../router.js";
import { reloadDomains } from "../session.js";
import { button } from "../ui/buttons.js";
import { fill, h } from "../ui/dom.js";
import { clearErrors, form, showError } from "../ui/form.js";
import { pageHead } from "../ui/layout.js";
import { importOptions, inOptionWords } from "./options.js";
import { reportCard, workOf } from "./report.js";
import { upload } from "./upload.js";

/** @param {View} view */
export function importPage({ signal }) {
  const body = h("div", "stack");
  const nextSignal = latestOnly(signal);
  let isImporting = false;
  guardLeaving(() => isImporting);

  /** @param {File | undefined} file */
  function choose(file) {
    if (!file || isImporting) return;
    const [options, outcome, actions] = [
      importOptions(),
      h("div", { "aria-live": "polite" }),
      h("div", "actions end save-bar"),
    ];
    const settings = form(() => run(true), outcome, options.element, actions);
    // What is imported is always what was last checked.
    settings.addEventListener("change", () => run(true));
    fill(body, chosenFile(file, reload), settings);

    /** @param {boolean} isDry @returns {Promise<void>} */
    const run = async (isDry) => {
      const progress = progressCard(
        isDry ? "Checking the file. Nothing is changed yet." : "Importing. Keep this tab open.",
      );
      clearErrors(settings);
      fill(outcome, progress.element);
      fill(actions);
      isImporting = options.element.disabled = !isDry;
      try {
        const report = await upload(file, { ...options.value(), dry_run: isDry }, progress.show, nextSignal());
        fill(outcome, reportCard(report));
        options.offer(report);
        const work = workOf(report, "Import", "Update");
        if (isDry) return fill(actions, work && button(work, () => run(false), "primary"));
        options.element.hidden = true;
        fill(actions, h("a", { class: "button primary", href: href("") }, "See your links"));
        if (report.new_domains.length) await reloadDomains();
      } catch (error) {
        if (isAbort(error)) return;
        options.element.disabled = false;
        fill(outcome);
        const isRefusal = error instanceof ApiError && error.status >= 400 && error.status < 429;
        fill(actions, !isRefusal && button("Try again", () => run(isDry), "primary"));
        if (error instanceof ApiError) error.message = inOptionWords(error.message);
        showError(settings, error);
      } finally {
        if (!isDry) isImporting = false;
      }
    };
    run(true);
  }

  const zone = dropZone(
    "CSV, Excel, JSON, an SQL dump, or a list of URLs or redirects. You see what would happen before anything changes.",
    choose,
    signal,
  );
  const sources = ["Bitly", "Dub", "Rebrandly", "Short.io", "Shlink", "YOURLS", "Kutt", "golink", "Firn"];
  fill(
    body,
    zone,
    h("p", "hint centred", `Exports of ${sources.join(", ")} and others are read as they are, and keep their codes.`),
  );
  return [pageHead("Import links"), body];
}

/** @param {string} doing */
function progressCard(doing) {
  const [bar, rows] = [
    h("progress", { "aria-label": "Progress" }),
    h("span", { class: "hint", "aria-live": "off" }, "Sending the file…"),
  ];
  return {
    element: h("div", "card padded stack", h("strong", null, doing), bar, rows),
    /** @param {{ done: number, total: number }} progress */
    show({ done, total }) {
      [bar.max, bar.value] = [Math.max(1, total), done];
      rows.textContent = `${number(done)} of ${count(total, "row")}`;
    },
  };
}
