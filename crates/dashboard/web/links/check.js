import { api, linkPath } from "../api.js";
import { bare } from "../format.js";
import { toast } from "../ui/toast.js";

/** Says what they answered, and answers with the link as it is then. @param {Link} link @returns {Promise<Link>} */
export async function checkDestinations({ code, domain }) {
  const [path, params] = [linkPath(code), { domain }];
  /** @type {Schemas["DestinationChecks"]} */
  const { results } = await api(`${path}/check`, { method: "POST", params, long: true });
  const worst =
    results.find(({ outcome }) => outcome === "dead") ?? results.find(({ outcome }) => outcome === "unknown");
  if (worst)
    toast(
      `${bare(worst.url)} ${worst.outcome === "dead" ? "is gone" : "could not be checked"}: ${worst.detail}.`,
      true,
    );
  else toast(results.length ? "The destination answers." : "It has no destination that can be checked.");
  return api(path, { params });
}
