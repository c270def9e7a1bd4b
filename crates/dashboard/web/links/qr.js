// QR codes, for one link or for many. The server draws them, and refuses one that does not decode.

import { queryString } from "../address.js";
import { isAbort, latestOnly, linkPath, messageOf, send } from "../api.js";
import { download } from "../files.js";
import { bare } from "../format.js";
import { session } from "../session.js";
import { button } from "../ui/buttons.js";
import { ask, dialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { checkbox, field, input, select } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { section } from "../ui/layout.js";
import { notice } from "../ui/states.js";

const SAVED = "firn.qr";

/** @param {Link} link */
export async function showQr({ code, domain, short_url }) {
  const [path, look, closed] = [`${linkPath(code)}/qr`, lookOptions([domain]), new AbortController()];
  const nextSignal = latestOnly(closed.signal);
  const image = h("img", { alt: `The QR code of ${bare(short_url)}`, width: 240, height: 240 });
  const saving = (/** @type {string} */ format) =>
    button([icon("download"), format.toUpperCase()], () =>
      download(`${code}.${format}`, path, { domain, format, size: 1024, ...look.value() }),
    );
  const [complaint, actions] = [h("div", { role: "alert" }), h("div", "actions", saving("png"), saving("svg"))];
  async function draw() {
    try {
      const drawn = await (await send(path, { params: { domain, ...look.value() }, signal: nextSignal() })).blob();
      URL.revokeObjectURL(image.src);
      image.src = URL.createObjectURL(drawn);
      look.remember();
      fill(complaint);
    } catch (error) {
      if (isAbort(error)) return;
      fill(complaint, notice(messageOf(error), "warn"));
    }
    image.hidden = actions.hidden = complaint.hasChildNodes();
  }
  look.element.addEventListener("change", draw);
  await draw();
  const advice = h(
    "p",
    "hint",
    "Analytics tells its scans from other clicks. You can change the destination after printing.",
  );
  const content = h(
    "div",
    "stack",
    h("div", "qr", image, h("strong", null, bare(short_url)), advice, complaint, actions),
    look.element,
  );
  dialog("QR code", content).addEventListener("close", () => {
    closed.abort();
    URL.revokeObjectURL(image.src);
  });
}

/** @param {string} title @param {Params} which @param {string[]} domains Those that the links may be on. */
export function askForQrZip(title, which, domains) {
  const look = lookOptions(domains);
  const format = select("format", [
    ["svg", "SVG, for print"],
    ["png", "PNG"],
  ]);
  async function action() {
    await download("qr-codes.zip", "qr", { ...which, ...look.value(), format: format.value, size: 1024 });
    look.remember();
  }
  ask({ title, verb: "Download the zip", action }, field("Format", format), look.element);
}

/** The last look that worked is offered again, since a brand keeps its colours. @param {string[]} domains */
function lookOptions(domains) {
  const saved = new URLSearchParams(localStorage.getItem(SAVED) ?? "");
  const colors = Object.entries({ color: "000000", background: "ffffff" }).map(([name, plain]) =>
    input(name, `#${saved.get(name) ?? plain}`, { type: "color" }),
  );
  const hasLogo = session.domains.some(({ name, logo_url }) => logo_url && domains.includes(name));
  const logo = checkbox(
    "logo",
    "Logo in the middle",
    hasLogo && saved.get("logo") === "true",
    hasLogo ? undefined : "An admin can give the domain one, under Settings.",
  );
  logo.control.disabled = !hasLogo;
  const value = () => ({
    color: colors[0].value.slice(1),
    background: colors[1].value.slice(1),
    logo: logo.control.checked,
  });
  return {
    element: section("sliders", "Colours and logo", "", false, [
      h("div", "columns", field("Colour", colors[0]), field("Background", colors[1])),
      logo.element,
    ]),
    value,
    remember: () => localStorage.setItem(SAVED, queryString(value())),
  };
}
