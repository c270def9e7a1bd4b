// What a chat shows for the link, with a likeness of the card.

import { api } from "../api.js";
import { bare } from "../format.js";
import { session } from "../session.js";
import { fill, h } from "../ui/dom.js";
import { field, input, textBox, urlInput } from "../ui/form.js";
import { ownPicture, pictureButton } from "../ui/pictures.js";

/** @param {Link["preview"] | undefined} preview @param {() => string | undefined} domainName */
export function previewEditor(preview, domainName) {
  const title = input("preview.title", preview?.title, {
    maxlength: 300,
    spellcheck: "true",
    autocapitalize: "sentences",
  });
  const text = textBox("preview.description", preview?.description, { maxlength: 1000 });
  const picture = urlInput("preview.image", preview?.image, { placeholder: "https://example.com/picture.jpg" });
  const card = h("figure", { class: "chat-card", "aria-label": "How it will look" });
  const value = () => ({
    title: title.value.trim() || null,
    description: text.value.trim() || null,
    image: picture.value.trim() || null,
  });

  function draw() {
    const [parts, domain] = [value(), session.domains.find(({ name }) => name === domainName()) ?? session.domains[0]];
    if (!Object.values(parts).some(Boolean))
      return fill(card, h("p", "hint none", "With none of these, a chat shows the destination’s own preview."));
    const own = ownPicture(parts.image);
    fill(
      card,
      own
        ? h("img", { src: own, alt: "The picture" })
        : parts.image &&
            h(
              "p",
              "hint stand-in",
              `The picture from ${bare(parts.image).split("/")[0]} goes here. This app loads nothing from other hosts.`,
            ),
      h(
        "figcaption",
        null,
        h("span", "hint", domain?.display_name),
        h("strong", { dir: "auto" }, parts.title ?? domain?.brand_name ?? domain?.display_name),
        h("span", { class: "hint", dir: "auto" }, parts.description),
      ),
    );
  }
  /** @param {Blob} file */
  async function upload(file) {
    picture.value = (await api("images", { method: "POST", params: { domain: domainName() }, file, long: true })).url;
    draw();
  }
  const fields = h(
    "div",
    "stack",
    field("Preview title", title),
    field("Preview text", text),
    field("Picture", picture, "Wide ones fit best, such as 1200 by 630 pixels."),
    h("div", "actions", pictureButton("Upload a picture", upload)),
  );
  fields.addEventListener("input", draw);
  draw();
  return { element: h("div", "columns", fields, card), value };
}
