import { linkPath, send } from "../api.js";
import { download } from "../files.js";
import { bare } from "../format.js";
import { button } from "../ui/buttons.js";
import { dialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/** @param {Link} link */
export async function showQr({ code, domain, short_url }) {
  const path = `${linkPath(code)}/qr`;
  const image = URL.createObjectURL(await (await send(path, { params: { domain } })).blob());
  const saving = (/** @type {string} */ format) =>
    button([icon("download"), format.toUpperCase()], () =>
      download(`${code}.${format}`, path, { domain, format, size: 1024 }),
    );
  const content = h(
    "div",
    "qr",
    h("img", { src: image, alt: `The QR code of ${bare(short_url)}`, width: 240, height: 240 }),
    h("strong", null, bare(short_url)),
    h("p", "hint", "Analytics tells its scans from other clicks. You can change the destination after printing."),
    h("div", "actions", saving("png"), saving("svg")),
  );
  dialog("QR code", content).addEventListener("close", () => URL.revokeObjectURL(image));
}
