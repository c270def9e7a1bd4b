// Boxes for the UTM parameters of a URL. Typing in either changes the other, and no other byte of the URL.
// They belong to the link: a new URL gets them too, and so do the rules and the fallback.

import { h } from "../ui/dom.js";
import { field, input } from "../ui/form.js";

const PARAMETERS = [
  ["utm_source", "Source", "newsletter"],
  ["utm_medium", "Medium", "email"],
  ["utm_campaign", "Campaign name", "spring-sale"],
  ["utm_term", "Term", "running shoes"],
  ["utm_content", "Content", "header-button"],
];

/** @param {HTMLInputElement} url */
export function utmBuilder(url) {
  const boxes = PARAMETERS.map(([name, , example]) => input(name, "", { placeholder: example }));
  let page = split(url.value).base;
  /** A URL of another page leaves the boxes that it has no value for. */
  function read() {
    const isSamePage = page !== "" && split(url.value).base === page;
    for (const box of boxes) box.value = parameter(url.value, box.name) ?? (isSamePage ? "" : box.value);
  }
  /** A destination that was given a value of its own keeps it. @param {string} destination */
  function apply(destination) {
    const isWeb = /^https?:/i.test(destination) || !/^[a-z][a-z+-]*:/i.test(destination);
    if (!destination || !isWeb) return destination;
    return boxes.reduce((text, box, n) => {
      const [own, wanted] = [parameter(text, box.name), box.value.trim()];
      const follows = own === null || own === atFirst[n];
      return follows && (own ?? "") !== wanted ? withParameter(text, box.name, wanted) : text;
    }, destination);
  }
  for (const box of boxes) {
    box.addEventListener("input", () => {
      if (url.value.trim()) url.value = withParameter(url.value.trim(), box.name, box.value.trim());
    });
  }
  url.addEventListener("input", read);
  url.addEventListener("change", () => {
    url.value = apply(url.value.trim());
    page = split(url.value).base;
  });
  read();
  const atFirst = boxes.map((box) => box.value);
  return {
    element: h(
      "div",
      "columns three",
      boxes.map((box, n) => field(PARAMETERS[n][1], box)),
    ),
    apply,
    isUsed: boxes.some((box) => box.value),
  };
}

/** @param {string} url */
function split(url) {
  const [, base = "", query = "", fragment = ""] = url.match(/^([^?#]*)\??([^#]*)(.*)$/s) ?? [];
  return { base, pairs: query ? query.split("&") : [], fragment };
}

/** @param {string} url @param {string} name */
const parameter = (url, name) => new URLSearchParams(split(url).pairs.join("&")).get(name);

/** An empty value removes it. @param {string} url @param {string} name @param {string} value */
function withParameter(url, name, value) {
  const { base, pairs, fragment } = split(url);
  const isOwn = (/** @type {string} */ pair) => pair.split("=")[0] === name;
  const [at, next] = [pairs.findIndex(isOwn), pairs.filter((pair) => !isOwn(pair))];
  if (value) next.splice(at < 0 ? next.length : at, 0, `${name}=${encodeURIComponent(value)}`);
  return base + (next.length ? `?${next.join("&")}` : "") + fragment;
}
