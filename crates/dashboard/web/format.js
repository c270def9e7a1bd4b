// Numbers, times and names, as people read them. Times are in the viewer's zone.

/** The app speaks English, with the viewer's regional habits where the viewer does too. */
const LOCALE = navigator.languages.find((tag) => /^en(-[A-Z]{2})?$/.test(tag)) ?? "en-GB";

export const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export const number = new Intl.NumberFormat(LOCALE).format;
export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;

/** @param {number} amount @param {string} thing */
export const count = (amount, thing) => `${number(amount)} ${thing}${amount === 1 ? "" : "s"}`;

/** @param {number} fraction */
export const percent = (fraction) =>
  fraction > 0 && fraction < 0.005 ? "<1%" : `${number(Math.round(fraction * 100))}%`;

/** @param {Intl.DateTimeFormatOptions} options */
export function timeFormat(options) {
  const format = new Intl.DateTimeFormat(LOCALE, options);
  return (/** @type {string | Date} */ time) => format.format(new Date(time));
}

export const date = timeFormat({ dateStyle: "medium" });
export const dateTime = timeFormat({ dateStyle: "medium", timeStyle: "short" });
export const dayAndMonth = timeFormat({ day: "numeric", month: "short" });

/** @param {string} time */
export function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "Just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return new Date(time).getFullYear() === new Date().getFullYear() ? dayAndMonth(time) : date(time);
}

/** As a `datetime-local` box holds it. The first ten characters suit a `date` box. @param {Date} time */
export const wallClock = (time) =>
  new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

/** A URL without its scheme, with escaped letters and emoji made readable. @param {string} url */
export function bare(url) {
  const rest = url.replace(/^https?:\/\//, "");
  return rest.replace(/(%[89a-f][0-9a-f])+/gi, (escaped) => {
    try {
      const text = decodeURIComponent(escaped);
      // Invisible characters could make one address look like another.
      return /[\p{C}\p{Z}]/u.test(text) ? escaped : text;
    } catch {
      return escaped;
    }
  });
}

const regions = new Intl.DisplayNames("en", { type: "region" });

/** @param {string} code */
export const countryName = (code) => (/^[A-Z]{2}$/.test(code) && regions.of(code)) || code;

/** @param {string} code */
export const flag = (code) =>
  /^[A-Z]{2}$/.test(code) ? String.fromCodePoint(...[...code].map((letter) => 0x1f1a5 + letter.charCodeAt(0))) : "";

/** The tag of each language that the browser can name, by its name in English and in itself, in lower case. */
export function languages() {
  const letters = [..."abcdefghijklmnopqrstuvwxyz"];
  const tags = letters.flatMap((first) => letters.map((second) => first + second));
  const nameOf = (/** @type {string} */ tag, /** @type {string} */ spoken) =>
    new Intl.DisplayNames(spoken, { type: "language", fallback: "none" }).of(tag)?.toLowerCase();
  const known = tags.filter((tag) => new Intl.Locale(tag).language === tag && nameOf(tag, "en"));
  return new Map(known.flatMap((tag) => [tag, "en"].map((spoken) => [nameOf(tag, spoken), tag])));
}

/** The code of each country that the browser can name, by that name. */
export function countries() {
  const letters = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];
  const codes = letters.flatMap((first) => letters.map((second) => first + second));
  const notCountries = ["EU", "EZ", "QO", "UN", "XA", "XB", "ZZ"];
  const isCurrent = (/** @type {string} */ code) => new Intl.Locale(`und-${code}`).region === code;
  const named = codes.filter((code) => countryName(code) !== code && isCurrent(code) && !notCountries.includes(code));
  return new Map(named.map((code) => [countryName(code), code]));
}

/** With one decimal, since conversion rates are small. */
export const rate = new Intl.NumberFormat(LOCALE, { style: "percent", minimumFractionDigits: 1 }).format;

/** The currencies that ISO 4217 does not give two decimals. A browser's own table differs from it. */
const DECIMALS = Object.entries({
  0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF",
  3: "BHD IQD JOD KWD LYD OMR TND",
  4: "CLF UYW",
});

/** @param {Money} sum */
export function money({ currency, amount }) {
  const digits = Number(DECIMALS.find(([, codes]) => codes.includes(currency))?.[0] ?? 2);
  const style = { currency, minimumFractionDigits: digits, maximumFractionDigits: digits };
  return new Intl.NumberFormat(LOCALE, { style: "currency", ...style }).format(amount / 10 ** digits);
}
