// Choosing a picture, and showing one that was uploaded.

import { APP } from "../address.js";
import { button } from "./buttons.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { attempt } from "./toast.js";

const DRAWN_PIXELS = 1200;

/** Where this server has an uploaded picture. The app loads no other. @param {string | null | undefined} url */
export function ownPicture(url) {
  const path = url?.match(/\/(-\/images\/[0-9a-f]{32}\.(png|jpg))$/)?.[1];
  return path && new URL(`../${path}`, APP).href;
}

/** @param {string} label @param {(picture: Blob) => unknown} use */
export function pictureButton(label, use) {
  const picker = h("input", { type: "file", accept: "image/*", hidden: true });
  picker.addEventListener("change", () => {
    const file = picker.files?.[0];
    if (file) attempt(async () => use(await forUpload(file)));
    picker.value = "";
  });
  return [picker, button([icon("upload"), label], () => picker.click(), "small")];
}

/** The server reads three formats. The browser draws any other, such as SVG, as a PNG. @param {File} file @returns {Promise<Blob>} */
async function forUpload(file) {
  if (["image/png", "image/jpeg", "image/webp"].includes(file.type)) return file;
  const image = h("img", { src: URL.createObjectURL(file) });
  try {
    await image.decode();
    const scale = DRAWN_PIXELS / Math.max(image.naturalWidth, image.naturalHeight);
    const canvas = new OffscreenCanvas(Math.ceil(image.naturalWidth * scale), Math.ceil(image.naturalHeight * scale));
    canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
    return await canvas.convertToBlob();
  } catch {
    throw new Error(`${file.name} cannot be read as a picture. Save it as PNG or JPEG.`);
  } finally {
    URL.revokeObjectURL(image.src);
  }
}
