// The rows that were left out, as the file had them, ready to mend and import again.

import { saveCsv } from "../files.js";
import { inOptionWords } from "./options.js";

/** An import knows this heading, and takes the guards against formulas off such a file's cells. */
const PROBLEM = "import_problem";

/** @param {ImportRow[]} problems */
export function saveRejected(problems) {
  const headings = [PROBLEM];
  /** JSON objects can each bring other headings, and a table can have one twice. @type {Map<string, number>} */
  const columns = new Map();
  const rows = problems.flatMap(({ original, line, row, reason }, n) => {
    if (!original || (problems[n - 1]?.row === row && problems[n - 1].original)) return [];
    const cells = [`line ${line}: ${inOptionWords(reason ?? "")}`];
    const seen = new Map();
    for (const [at, heading] of original.headings.entries()) {
      if (heading === PROBLEM) continue;
      seen.set(heading, (seen.get(heading) ?? 0) + 1);
      const key = `${seen.get(heading)} ${heading}`;
      const column = columns.get(key) ?? headings.push(heading) - 1;
      columns.set(key, column);
      cells[column] = original.cells[at];
    }
    return [[...cells, ...original.cells.slice(original.headings.length)]];
  });
  saveCsv("not-imported.csv", [headings, ...rows]);
}
