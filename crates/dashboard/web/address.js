// Where things are. Everything is relative to this file, so a proxy may serve Firn below a path.

export const APP = new URL("../../", import.meta.url);
export const API = new URL("../api/v1/", APP);
export const LOGO = new URL("icon.svg", import.meta.url).href;

/** Blank values are left out. @param {Params} params */
export function queryString(params) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== "" && value !== false);
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

/** @param {string} page @param {Params} [params] */
export const href = (page, params = {}) => APP.pathname + page + queryString(params);

/** The present address, with some parameters changed. @param {Params} changes */
export const hrefWith = (changes) =>
  location.pathname + queryString({ ...Object.fromEntries(new URLSearchParams(location.search)), ...changes });

/** @param {string} page @param {{ code: string, domain: string }} link */
export const linkHref = (page, { code, domain }) => href(page, { code, domain });
