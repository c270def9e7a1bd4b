// Saving files.

import { send } from "./api.js";
import { h } from "./ui/dom.js";
import { toast } from "./ui/toast.js";

/** @param {string} name @param {Blob} content */
function save(name, content) {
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
