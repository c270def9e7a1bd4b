// Keeps the token of a Firn link's click in the cookie `firn_click`, on your own site. It calls no server.
// data-domain="example.com" shares the cookie with subdomains, and data-days="30" shortens its life.
(() => {
  const NAME = "firn_click";
  const { domain, days = "90" } = document.currentScript?.dataset ?? {};
  /** @param {string | null | undefined} text */
  const ifToken = (text) => (text && /^[\w-]{40,600}$/.test(text) ? text : undefined);

  const arrived = ifToken(new URLSearchParams(location.search).get(NAME));
  if (arrived) {
    const reach = `${domain ? `; domain=${domain}` : ""}${location.protocol === "https:" ? "; secure" : ""}`;
    // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS, and older browsers lack it
    document.cookie = `${NAME}=${arrived}; path=/; max-age=${Number(days) * 86400}; samesite=lax${reach}`;
    // Whoever is sent the page's address must not count for this click.
    const pairs = location.search.slice(1).split("&");
    const rest = pairs.filter((pair) => !pair.startsWith(`${NAME}=`)).join("&");
    history.replaceState(history.state, "", location.pathname + (rest && `?${rest}`) + location.hash);
  }
  const token = arrived ?? ifToken(document.cookie.match(/(?:^|; )firn_click=([^;]*)/)?.[1]);
  if (!token) return;

  function passOn() {
    for (const box of document.querySelectorAll(`input[name="${NAME}"]`)) box.setAttribute("value", token ?? "");
    for (const anchor of document.querySelectorAll("a")) {
      if (anchor.hostname !== "buy.stripe.com" || anchor.search.includes("client_reference_id=")) continue;
      anchor.search += `${anchor.search ? "&" : ""}client_reference_id=${token}`;
    }
  }
  passOn();
  // Also for what the page adds later.
  for (const type of ["DOMContentLoaded", "pointerdown", "click", "submit"]) addEventListener(type, passOn, true);
})();
