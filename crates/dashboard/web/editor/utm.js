// Boxes for the UTM parameters of a URL. Typing in either changes the other, and no other byte of the URL.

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
  function read() {
    const query = new URLSearchParams(split(url.value).pairs.join("&"));
    for (const box of boxes) box.value = query.get(box.name) ?? "";
  }
  for (const box of boxes) {
    box.addEventListener("input", () => {
      if (url.value.trim()) url.value = withParameter(url.value.trim(), box.name, box.value.trim());
    });
  }
  // What was typed before there was a URL goes into the URL once it is whole.
  let wasEmpty = !url.value;
  url.addEventListener("input", () => wasEmpty || read());
  url.addEventListener("change", () => {
    const waiting = wasEmpty && url.value.trim() ? boxes.filter((box) => box.value.trim()) : [];
    for (const box of waiting) url.value = withParameter(url.value.trim(), box.name, box.value.trim());
    wasEmpty = !url.value.trim();
    read();
  });
  read();
  return {
    element: h(
      "div",
      "columns three",
      boxes.map((box, n) => field(PARAMETERS[n][1], box)),
    ),
    isUsed: boxes.some((box) => box.value),
  };
}

/** @param {string} url */
function split(url) {
  const [, base = "", query = "", fragment = ""] = url.match(/^([^?#]*)\??([^#]*)(.*)$/s) ?? [];
  return { base, pairs: query ? query.split("&") : [], fragment };
}

/** An empty value removes it. @param {string} url @param {string} name @param {string} value */
function withParameter(url, name, value) {
  const { base, pairs, fragment } = split(url);
  const isOwn = (/** @type {string} */ pair) => pair.split("=")[0] === name;
  const [at, next] = [pairs.findIndex(isOwn), pairs.filter((pair) => !isOwn(pair))];
  if (value) next.splice(at < 0 ? next.length : at, 0, `${name}=${encodeURIComponent(value)}`);
  return base + (next.length ? `?${next.join("&")}` : "") + fragment;
}
