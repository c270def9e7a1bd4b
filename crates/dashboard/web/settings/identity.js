// How a domain presents itself to visitors and to apps.

import { ApiError, api } from "../api.js";
import { button } from "../ui/buttons.js";
import { fill, h } from "../ui/dom.js";
import { field, input, textBox } from "../ui/form.js";
import { section } from "../ui/layout.js";
import { ownPicture, pictureButton } from "../ui/pictures.js";

/** @param {Domain} domain */
export function identityFields(domain) {
  const name = input("brand_name", domain.brand_name, { maxlength: 100, placeholder: domain.display_name });
  const files = /** @type {const} */ (["apple_app_site_association", "asset_links"]).map((kind) =>
    textBox(kind, domain[kind] && JSON.stringify(domain[kind], null, 2), {
      rows: 4,
      spellcheck: "false",
      class: "json",
    }),
  );
  const logo = h("div", "actions");
  /** A file to upload, or `null` to take the logo off. @type {Blob | null | undefined} */
  let chosen;
  /** @param {Blob | null} [file] */
  function choose(file) {
    chosen = file;
    const source = file === undefined ? ownPicture(domain.logo_url) : file && URL.createObjectURL(file);
    fill(
      logo,
      source && h("img", { class: "logo-sample", src: source, alt: "The logo" }),
      pictureButton("Upload a logo", choose),
      source && button("Take it off", () => choose(null), "small"),
    );
  }
  choose();

  /** @param {HTMLTextAreaElement} box */
  function json({ name, value }) {
    try {
      return [name, JSON.parse(value.trim() || "null")];
    } catch {
      throw ApiError.inField(name, "This is not JSON. Paste the whole file.");
    }
  }
  return {
    elements: [
      section("sun", "Brand", "On visitors’ pages and in QR codes", false, [field("Brand name", name), logo]),
      section("mobile", "Apps", "Let your app open these links", false, [
        field("File for iOS", files[0], "Served as /.well-known/apple-app-site-association."),
        field("File for Android", files[1], "Served as /.well-known/assetlinks.json."),
      ]),
    ],
    value: () => ({ brand_name: name.value.trim() || null, ...Object.fromEntries(files.map(json)) }),
    async saveLogo() {
      const path = `domains/${encodeURIComponent(domain.name)}/logo`;
      if (chosen !== undefined)
        await api(path, chosen ? { method: "PUT", file: chosen, long: true } : { method: "DELETE" });
    },
  };
}
