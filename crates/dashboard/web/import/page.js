// Import: choose a file, read what would happen, then let it happen.

import { href } from "../address.js";
import { ApiError, isAbort, latestOnly } from "../api.js";
import { count, number } from "../format.js";
import { guardLeaving, reload } from "../router.js";
import { reloadDomains } from "../session.js";
import { button } from "../ui/buttons.js";
import { fill, h } from "../ui/dom.js";
import { clearErrors, form, showError } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { pageHead } from "../ui/layout.js";
import { importOptions, inOptionWords } from "./options.js";
import { reportCard } from "./report.js";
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
    const another = button("Choose another file", reload);
    const name = h(
      "div",
      "card padded chosen-file",
      icon("file"),
      h("strong", "clip", file.name),
      h("span", "hint", size(file.size)),
      another,
    );
    fill(body, name, settings);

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
        if (isDry)
          return fill(
            actions,
            report.created > 0 && button(`Import ${count(report.created, "link")}`, () => run(false), "primary"),
          );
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

  /** @type {HTMLInputElement} */
  const picker = h("input", { type: "file", class: "unseen", onchange: () => choose(picker.files?.[0]) });
  const zone = h(
    "label",
    "drop-zone",
    picker,
    h("span", "emblem", icon("upload")),
    h("strong", null, "Drop a file here, or choose one"),
    h(
      "span",
      "hint",
      "CSV, Excel, JSON, an SQL dump, or a list of URLs or redirects. You see what would happen before anything changes.",
    ),
  );
  watchDrops(zone, choose, signal);
  const sources = ["Bitly", "Dub", "Rebrandly", "Short.io", "Shlink", "YOURLS", "Kutt", "golink", "Firn"];
  fill(
    body,
    zone,
    h("p", "hint centred", `Exports of ${sources.join(", ")} and others are read as they are, and keep their codes.`),
  );
  return [pageHead("Import links"), body];
}

/** A file may be dropped anywhere: one that missed the zone would replace the page.
 * @param {HTMLElement} zone @param {(file: File | undefined) => void} choose @param {AbortSignal} signal */
function watchDrops(zone, choose, signal) {
  /** @param {DragEvent} event */
  function react(event) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") choose(event.dataTransfer.files[0]);
  }
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"]))
    addEventListener(type, react, { signal });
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

/** @param {number} bytes */
const size = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);
