// People think in shares of all the visitors that a rule fits. The API's `percent` counts only those that earlier
// rules have left, so two halves are 50 and then 100.

/** @typedef {Record<string, any>} When */

/** Whether every visitor who fits `narrow` fits `wide` too. @param {When} wide @param {When} narrow */
function covers(wide, narrow) {
  return Object.entries(wide).every(([kind, wanted]) => {
    const own = narrow[kind];
    if (!own) return false;
    if (kind === "from") return new Date(own) >= new Date(wanted);
    if (kind === "to") return new Date(own) <= new Date(wanted);
    if (kind === "query") return Object.entries(wanted).every(([name, value]) => own[name] === value);
    /** `de` covers `de-AT`. @param {string} one */
    const isWanted = (one) =>
      wanted.some((/** @type {string} */ any) => `${one}-`.toLowerCase().startsWith(`${any}-`.toLowerCase()));
    return own.every(isWanted);
  });
}

/** In percent, how many of the visitors that fit `when` get past `rules`. @param {Rule[]} rules @param {When} when */
export const leftAfter = (rules, when) =>
  rules
    .filter((rule) => covers(rule.when ?? {}, when))
    .reduce((left, rule) => left * (1 - (rule.percent ?? 100) / 100), 100);

/** @param {number} share */
export const rounded = (share) => Math.round(share * 10) / 10;

/** @param {number} percent @param {number} left */
export const shareOf = (percent, left) => rounded((percent * left) / 100);

/** @param {number} share @param {number} left */
export const percentFor = (share, left) => (left > 0 ? Math.min(100, Math.round((100 * share) / left)) : 100);
