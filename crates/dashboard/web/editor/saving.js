// Saves an edit, unless someone else has changed the link since the form was opened.

import { ApiError, api, linkPath } from "../api.js";
import { session } from "../session.js";

/** `changes` also gives the fields that it is asked for. @param {Link} link @param {(also: string[]) => object} changes */
export function linkSaver(link, changes) {
  const [path, params] = [linkPath(link.code), { domain: link.domain }];
  /** The fields of tries whose answers were lost. They may have been saved. @type {string[]} */
  let unanswered = [];

  /** The link's present tag, if nothing but such tries has changed it. */
  async function ownVersion() {
    /** @type {Link} */
    const now = await api(path, { params });
    /** @type {Page<LinkEvent>} */
    const { items } = await api(`${path}/history`, { params });
    const since = items.filter((event) => event.action !== "created" && new Date(event.at) > new Date(link.updated_at));
    const isOwn = (/** @type {LinkEvent} */ { by, changes: made }) =>
      by === session.me.name &&
      made.every(({ field }) => unanswered.includes(String(field).replace(/^preview_.*/, "preview")));
    return since.length > 0 && since.every(isOwn) ? now.etag : link.etag;
  }

  /** @returns {Promise<Link>} */
  return async () => {
    const json = changes(unanswered);
    const etag = unanswered.length ? await ownVersion() : link.etag;
    return api(path, { method: "PATCH", params, json, headers: { "If-Match": etag } }).catch((error) => {
      if (!(error instanceof ApiError && error.status >= 400 && error.status < 500)) unanswered = Object.keys(json);
      throw error;
    });
  };
}
