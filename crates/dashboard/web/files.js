// Saving files, and choosing them.

import { send } from "./api.js";
import { button } from "./ui/buttons.js";
import { h } from "./ui/dom.js";
import { icon } from "./ui/icons.js";
import { toast } from "./ui/toast.js";

/** @param {string} name @param {Blob} content */
export function save(name, content) {
  const url = URL.createObjectURL(content);
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

/** A plain link could not carry the key. Answers with the headers. @param {string} name @param {string} path @param {Params} params */
export async function download(name, path, params) {
  const slow = setTimeout(() => toast("Preparing the file. Keep this tab open."), 700);
  try {
    const response = await send(path, { params, long: true });
    save(name, await response.blob());
    return response.headers;
  } finally {
    clearTimeout(slow);
  }
}

/** @param {string} name @param {(string | number | null | undefined)[][]} rows */
export function saveCsv(name, rows) {
  const lines = rows.map((row) => `${row.map(cell).join(",")}\r\n`);
  // Without the byte order mark, Excel misreads UTF-8.
  save(name, new Blob(["\ufeff", ...lines], { type: "text/csv" }));
}

/** @param {string} name @param {object} content */
export const saveJson = (name, content) =>
  save(name, new Blob([JSON.stringify(content, null, 2)], { type: "application/octet-stream" }));

/** @param {string | number | null | undefined} value */
function cell(value) {
  if (typeof value !== "string") return String(value ?? "");
  // Visitors choose some of this text, and a spreadsheet would run it as a formula.
  const text = /^(\s*[=+\-@'＝＋－＠]|[\t\r])/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** A file may be dropped anywhere: one that missed the zone would replace the page.
 * @param {string} hint @param {(file: File | undefined) => void} choose @param {AbortSignal} signal */
export function dropZone(hint, choose, signal) {
  /** @type {HTMLInputElement} */
  const picker = h("input", { type: "file", class: "unseen", onchange: () => choose(picker.files?.[0]) });
  const zone = h(
    "label",
    "drop-zone",
    picker,
    h("span", "emblem", icon("upload")),
    h("strong", null, "Drop a file here, or choose one"),
    h("span", "hint", hint),
  );
  /** @param {DragEvent} event */
  function react(event) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") choose(event.dataTransfer.files[0]);
  }
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"]))
    addEventListener(type, react, { signal });
  return zone;
}

/** @param {File} file @param {() => unknown} chooseAnother */
export function chosenFile({ name, size }, chooseAnother) {
  const amount = size < 1e6 ? `${Math.ceil(size / 1e3)} kB` : `${(size / 1e6).toFixed(1)} MB`;
  return h(
    "div",
    "card padded chosen-file",
    icon("file"),
    h("strong", "clip", name),
    h("span", "hint", amount),
    button("Choose another file", chooseAnother),
  );
}
