// Ways to shorten from outside this app.

import { API, APP } from "../address.js";
import { post } from "../api.js";
import { saveJson } from "../files.js";
import { domainChoices, may } from "../session.js";
import { button, copyButton } from "../ui/buttons.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field, input, select } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/toast.js";
import { settingsFrame } from "./frame.js";

export async function appsPage() {
  /** @param {string} title @param {string} about @param {Child} action */
  const part = (title, about, action) =>
    h("section", "stack tight", h("h2", null, title), h("p", "hint prose", about), h("div", "line wraps", action));
  const server = new URL("..", APP).href;
  const assistant = `FIRN_SERVER=${server} FIRN_API_KEY=KEY firn mcp`;
  return settingsFrame(
    "apps",
    "Shorten links from your browser, your desktop or an assistant.",
    null,
    h(
      "div",
      "padded stack",
      part(
        "Bookmarklet",
        "Drag this to your bookmarks bar. On any page, it then opens a new link with that page’s address and title.",
        bookmarklet(),
      ),
      part(
        "ShareX",
        "Open the file on a computer that has ShareX, and Firn becomes its URL shortener. The file holds an API key.",
        button([icon("download"), "Download for ShareX"], askForShareX),
      ),
      part("Assistants", "Have an assistant that speaks MCP run this command, with a key of its own.", [
        h("code", "prose", assistant),
        copyButton(assistant, "the command"),
      ]),
    ),
  );
}

/** It holds no key, and makes nothing until the form is saved. */
function bookmarklet() {
  const query = "new URLSearchParams({url:location.href,title:document.title})";
  const code = `void open(${JSON.stringify(`${APP.href}new?`)}+${query},"_blank","noopener")`;
  /** @param {Event} event */
  const explain = (event) => {
    event.preventDefault();
    toast("Drag it to your bookmarks bar.");
  };
  return h(
    "a",
    { class: "button", href: `javascript:${encodeURIComponent(code)}`, onclick: explain },
    "Shorten with Firn",
  );
}

function askForShareX() {
  const names = domainChoices();
  const domain = select("domain", names);
  const given = input("key", "", { required: true, type: "password", autocomplete: "off" });
  const newKey = async () => {
    const name = `ShareX ${new Date().toISOString().slice(0, 16).replace("T", " ")}`;
    return (await post("keys", { name, scopes: ["write"], domains: [domain.value] })).key;
  };
  async function action() {
    saveJson("firn.sxcu", {
      Version: "14.0.0",
      Name: `Firn (${domain.value})`,
      DestinationType: "URLShortener",
      RequestMethod: "POST",
      RequestURL: new URL("links", API).href,
      Headers: { Authorization: `Bearer ${may.administer() ? await newKey() : given.value.trim()}` },
      Body: "JSON",
      Data: JSON.stringify({ url: "{input}", domain: domain.value, reuse: true }),
      URL: "{json:short_url}",
      ErrorMessage: "{json:detail}",
    });
  }
  ask(
    { title: "Download for ShareX", verb: "Download", action },
    names.length > 1 && field("Domain", domain),
    may.administer()
      ? h("p", null, "This makes a key that can read and edit the domain’s links. You can revoke it under API keys.")
      : field("API key", given, "Ask an admin for one that can edit links."),
  );
}
