// The one way to the server.

import { API, queryString } from "./address.js";
import { sentenceFor } from "./wording.js";

/** `message` is a sentence for people, without the name of the `field`. */
export class ApiError extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(sentenceFor(problem));
    this.status = problem.status;
    this.code = problem.code;
    this.field = problem.field;
  }

  /** A refusal of the app's own, shown as the server's are. @param {string} field @param {string} detail */
  static inField(field, detail) {
    return new ApiError({ status: 422, code: "invalid_value", field, detail });
  }
}

/** With no key, the session's cookie counts. */
export const credentials = { key: "", workspace: "", onRefused: () => {} };

const PATIENCE_MS = 60_000;

/**
 * @typedef {object} Call
 * @property {string} [method]
 * @property {Params} [params]
 * @property {unknown} [json]
 * @property {Blob} [file]
 * @property {Record<string, string>} [headers]
 * @property {AbortSignal} [signal]
 * @property {boolean} [long] A file goes up or down, which takes as long as it takes.
 */

/** Answers only with a success. @param {string} path @param {Call} [call] */
export async function send(path, { method, params = {}, json, file, headers, signal, long } = {}) {
  const signals = [signal, !long && AbortSignal.timeout(PATIENCE_MS)].filter((one) => one instanceof AbortSignal);
  const response = await fetch(new URL(path + queryString(params), API), {
    method,
    body: json === undefined ? file : JSON.stringify(json),
    headers: {
      ...(credentials.key && { Authorization: `Bearer ${credentials.key}` }),
      ...(credentials.workspace && { "Firn-Workspace": credentials.workspace }),
      ...(json !== undefined && { "Content-Type": "application/json" }),
      ...headers,
    },
    // Under the page's own policy, some browsers would not name the origin that a write by cookie needs.
    referrerPolicy: "same-origin",
    signal: AbortSignal.any(signals),
  }).catch((error) => {
    if (signal?.aborted) throw error;
    const detail = "Firn did not answer. Check your connection and that the server runs, then try again.";
    throw new ApiError({ status: 0, code: "unreachable", detail });
  });
  if (response.ok) return response;
  if (response.status === 401) credentials.onRefused();
  // A proxy's own error page is not JSON.
  const problem = await response.json().catch(() => null);
  const detail = `The server answered with status ${response.status}. Try again in a moment.`;
  throw new ApiError(problem?.detail ? problem : { status: response.status, code: "unexpected", detail });
}

/** @param {string} path @param {Call} [call] @returns {Promise<any>} */
export async function api(path, call) {
  const response = await send(path, call);
  return response.status === 204 ? null : response.json();
}

/** @param {string} path @param {object} json */
export const post = (path, json) => api(path, { method: "POST", json });

/** Every item of a list. @param {string} path @param {AbortSignal} [signal] @param {Params} [params] */
export async function everyItem(path, signal, params) {
  const items = [];
  let cursor = null;
  do {
    /** @type {Page<any>} */
    const page = await api(path, { params: { ...params, limit: 1000, cursor }, signal });
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

/** @param {AbortSignal} [signal] @returns {Promise<string[]>} */
export const tagNames = async (signal) => (await everyItem("tags", signal)).map((tag) => tag.name);

/** @param {string} code */
export const linkPath = (code) => `links/${encodeURIComponent(code)}`;

/** The link that a page's address names, even if it was deleted. @param {View} view @returns {Promise<Link>} */
export const linkOf = ({ query, signal }) =>
  api(linkPath(query.get("code") || "-"), { params: { domain: query.get("domain"), with_deleted: true }, signal });

/** @param {unknown} error */
export const isAbort = (error) => error instanceof DOMException && error.name === "AbortError";

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** Each call of the result aborts the signal before it, so that a slow answer cannot replace a newer one.
 * @param {AbortSignal} page */
export function latestOnly(page) {
  let current = new AbortController();
  return () => {
    current.abort();
    current = new AbortController();
    return AbortSignal.any([page, current.signal]);
  };
}

/** Creates a link. Sending the same again after a lost answer makes no second one. */
export function linkCreator() {
  let last = { body: "", key: "" };
  /** @param {object} json @returns {Promise<Link>} */
  return async (json) => {
    const body = JSON.stringify(json);
    if (body !== last.body) last = { body, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    const link = await api("links", { method: "POST", json, headers: { "Idempotency-Key": last.key } });
    last.body = "";
    return link;
  };
}
