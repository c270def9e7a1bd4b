// The conditions that a rule can have, each with its control.

import { countries, countryName, flag, languages } from "../format.js";
import { chips } from "../ui/chips.js";
import { asOptions, field, timeInput, toggles } from "../ui/form.js";

/** `value` is null while the control is empty.
 * @typedef {{ element: HTMLElement, value: () => unknown, fault?: () => string | undefined }} Control */

/** @param {string[]} values */
const orNull = (values) => (values.length ? values : null);

/** @param {[string, string][]} options */
const anyOf =
  (options) =>
  (/** @type {string} */ label, /** @type {string[]} */ chosen = []) => {
    const { element, value } = toggles("", label, options, chosen);
    return { element, value: () => orNull(value()) };
  };

/** @param {string} label @param {string} [instant] */
function time(label, instant) {
  const { element, value } = timeInput("", instant);
  return { element: field(label, element), value };
}

/** @type {Record<string, { label: string, control: (label: string, value: any) => Control }>} */
export const CONDITIONS = {
  device: {
    label: "Device",
    control: anyOf([
      ["desktop", "Desktop"],
      ["mobile", "Phone"],
      ["tablet", "Tablet"],
    ]),
  },
  os: {
    label: "Operating system",
    control: anyOf(asOptions(["iOS", "Android", "Windows", "macOS", "Linux", "ChromeOS"])),
  },
  browser: {
    label: "Browser or app",
    control(label, names = []) {
      const suggestions = ["Chrome", "Safari", "Firefox", "Edge", "Samsung Internet", "Instagram", "Facebook"];
      const { element, value } = chips("", names, { suggestions, placeholder: "Such as Safari or Instagram" });
      return { element: field(label, element), value: () => orNull(value()) };
    },
  },
  country: {
    label: "Country",
    control(label, codes = []) {
      const named = [...countries()];
      const { element, value } = chips("", codes, {
        suggestions: named.map(([name]) => name).sort(),
        placeholder: "Such as Austria or AT",
        parse: (typed) =>
          named.find(([name]) => name.toLowerCase() === typed.toLowerCase())?.[1] ??
          typed.toUpperCase().replace(/^UK$/, "GB"),
        show: (code) => `${flag(code)} ${countryName(code)}`,
      });
      return { element: field(label, element), value: () => orNull(value()) };
    },
  },
  language: {
    label: "Language",
    control(label, tags = []) {
      const named = languages();
      const { element, value } = chips("", tags, {
        placeholder: "Such as German, de or pt-BR",
        parse: (typed) => (typed.length > 3 && named.get(typed.toLowerCase())) || typed.replaceAll("_", "-"),
      });
      return { element: field(label, element), value: () => orNull(value()) };
    },
  },
  query: {
    label: "Query parameters",
    control(label, query = {}) {
      const pairs = Object.entries(query).map((pair) => pair.join("="));
      const { element, value } = chips("", pairs, { placeholder: "Such as src=poster", keepsCommas: true });
      const split = (/** @type {string} */ pair) => [pair.split("=")[0], pair.split("=").slice(1).join("=")];
      function fault() {
        const twice = value()
          .map((pair) => split(pair)[0])
          .find((name, n, names) => names.indexOf(name) < n);
        return twice && `A rule can ask for one value of ${twice}. Add a rule for each value.`;
      }
      return {
        element: field(label, element),
        value: () => orNull(value()) && Object.fromEntries(value().map(split)),
        fault,
      };
    },
  },
  from: { label: "From", control: time },
  to: { label: "Until", control: time },
};
