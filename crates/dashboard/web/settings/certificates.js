// What a domain needs in order to work: its DNS record, and its certificate.

import { everyItem } from "../api.js";
import { date } from "../format.js";
import { reload } from "../router.js";
import { session } from "../session.js";
import { button } from "../ui/buttons.js";
import { h } from "../ui/dom.js";
import { change } from "./frame.js";

const LOOK_EVERY = 2000;

/** A sentence. Without a name, it is about the domain that is being added. @param {string} [name] */
export function dnsAdvice(name) {
  const own = new URL(session.domains.find((domain) => domain.default)?.base_url ?? location.origin).hostname;
  const subject = name ?? "it";
  if (name === own) return `Give ${name} an A record with this server’s address.`;
  if (/^(\[|localhost$|[\d.]+$)/.test(own)) return `Give ${subject} an A record with this server’s public address.`;
  return (
    `Give ${subject} a CNAME record that points to ${own}. A bare domain, such as example.com, cannot have one: ` +
    `give it the same A and AAAA records as ${own}.`
  );
}

/** @param {Domain} domain @param {boolean} mayRetry @returns {Child} */
export function certificateCell({ name, base_url, certificate }, mayRetry) {
  if (!certificate) return h("span", "hint", "None");
  const { state, expires_at, detail } = certificate;
  const retry = () => change("Trying again.", "POST", `domains/${encodeURIComponent(name)}/certificate`);
  // A certificate from files is the operator's to mend.
  const isOrdered = !detail?.includes("--tls-cert");
  return h(
    "div",
    "stack tight",
    h(
      "div",
      "line wraps",
      state === "valid" && h("span", detail ? "badge warn" : "badge good", detail ? "Not renewed" : "Valid"),
      state === "pending" && h("span", "badge info", "Being ordered"),
      state === "failed" && h("span", "badge wrong", "Failed"),
      state === "valid" && expires_at && h("span", "hint", `until ${date(expires_at)}`),
      detail && isOrdered && mayRetry && button("Try again", retry, "small"),
    ),
    detail && h("p", "prose", detail),
    (detail || state === "pending") && isOrdered && h("p", "hint prose", dnsAdvice(new URL(base_url).hostname)),
  );
}

/** Shows the page anew when a certificate that is wanting changes. @param {AbortSignal} signal */
export function followCertificates(signal) {
  const states = (/** @type {Domain[]} */ domains) => JSON.stringify(domains.map((domain) => domain.certificate));
  if (!session.domains.some(({ certificate }) => certificate?.detail || certificate?.state === "pending")) return;
  const shown = states(session.domains);
  const timer = setInterval(async () => {
    if (document.hidden || document.querySelector("dialog")) return;
    const now = await everyItem("domains", signal).then(states, () => shown);
    if (now !== shown && !signal.aborted) reload();
  }, LOOK_EVERY);
  signal.addEventListener("abort", () => clearInterval(timer));
}
