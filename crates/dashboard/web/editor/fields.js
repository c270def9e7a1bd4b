// Every field of a link.

import { number, ZONE } from "../format.js";
import { domainChoices } from "../session.js";
import { chips } from "../ui/chips.js";
import { h } from "../ui/dom.js";
import { checkbox, field, input, select, textBox, timeInput, urlInput } from "../ui/form.js";
import { section } from "../ui/layout.js";
import { previewEditor } from "./preview.js";
import { ruleEditor } from "./rules.js";
import { utmBuilder } from "./utm.js";

/** @type {[string, string][]} */
const STATUSES = [
  ["302", "302 · Temporary (recommended)"],
  ["307", "307 · Temporary, keeps the method"],
  ["301", "301 · Permanent"],
  ["308", "308 · Permanent, keeps the method"],
];

/** @type {[string, string][]} */
const STRATEGIES = [
  ["", "The server’s default"],
  ["random", "Short and random"],
  ["pool", "Short and random, from a pool"],
  ["counter", "Shortest, from a counter"],
  ["snowflake", "From the link’s ID"],
];

/** What a link is given once. @param {URLSearchParams} query */
export function placement(query) {
  const domain = select("domain", domainChoices(), query.get("domain"));
  const code = input("code", query.get("code"), { placeholder: "spring-sale" });
  const strategy = select("strategy", STRATEGIES);
  const update = () => {
    strategy.disabled = code.value.trim() !== "";
  };
  code.addEventListener("input", update);
  update();
  return {
    element: h(
      "div",
      "columns three",
      field("Domain", domain),
      field("Code", code, "Leave it empty to have one made. More can be added later."),
      field("Kind of code", strategy),
    ),
    value: () => ({
      domain: domain.value || undefined,
      code: code.value.trim() || undefined,
      strategy: (!strategy.disabled && strategy.value) || undefined,
    }),
  };
}

/** @param {Partial<Link>} link @param {string[]} knownTags @param {ReturnType<typeof placement>} [place] */
export function linkFields(link, knownTags, place) {
  const url = urlInput("url", link.url, { required: true, "data-first": !link.id });
  const title = input("title", link.title, {
    placeholder: "For you and your team",
    spellcheck: "true",
    autocapitalize: "sentences",
  });
  const tags = chips("tags", link.tags ?? [], { suggestions: knownTags, placeholder: "Add a tag" });
  const utm = utmBuilder(url);
  const rules = ruleEditor(link.rules ?? []);
  const [starts, expires] = [timeInput("starts_at", link.starts_at), timeInput("expires_at", link.expires_at)];
  const limit = input("max_clicks", link.max_clicks, {
    type: "number",
    min: 1,
    max: Number.MAX_SAFE_INTEGER,
    placeholder: "No limit",
  });
  const fallback = urlInput("fallback_url", link.fallback_url);
  const disabled = checkbox(
    "disabled",
    "Disabled",
    link.disabled ?? false,
    "It stops redirecting until you enable it again.",
  );
  const password = input("password", "", {
    type: "password",
    autocomplete: "new-password",
    placeholder: link.has_password ? "Unchanged" : "None",
  });
  const unlock = checkbox("remove_password", "Remove the password", false);
  const status = select("redirect_status", STATUSES, String(link.redirect_status));
  const query = checkbox(
    "forward_query",
    "Pass the query on",
    link.forward_query ?? true,
    "What follows ? in the short link is added to the destination.",
  );
  const path = checkbox(
    "forward_path",
    "Pass the path on",
    link.forward_path ?? false,
    "So /code/more leads to the destination with /more added.",
  );
  const tracking = checkbox(
    "track_conversions",
    "Track conversions",
    link.track_conversions ?? false,
    "Adds firn_click to the destination’s address. Your site reports it with each sign-up or sale.",
  );
  const note = textBox("note", link.note, { maxlength: 2000, "aria-label": "Note" });
  const template = urlInput("template", link.template, { placeholder: "https://example.com/browse/PROJ-{1}" });
  const confirm = checkbox(
    "confirm",
    "Ask visitors to press a button",
    link.confirm ?? false,
    "Mail scanners do not press it, so they cannot use up a one-time link.",
  );
  const preview = previewEditor(link.preview, () => link.domain ?? place?.value().domain);

  /** @returns {Record<string, unknown>} */
  const values = () => ({
    url: utm.apply(url.value.trim()),
    title: title.value.trim() || null,
    tags: tags.value(),
    rules: rules.value().map((rule) => ({ ...rule, url: utm.apply(rule.url.trim()) })),
    starts_at: starts.value(),
    expires_at: expires.value(),
    max_clicks: limit.value ? Number(limit.value) : null,
    fallback_url: utm.apply(fallback.value.trim()) || null,
    disabled: disabled.control.checked,
    password: password.value || (unlock.control.checked ? null : undefined),
    redirect_status: Number(status.value),
    forward_query: query.control.checked,
    forward_path: path.control.checked,
    track_conversions: tracking.control.checked,
    note: note.value.trim() || null,
    template: template.value.trim() || null,
    confirm: confirm.control.checked,
    preview: preview.value(),
  });
  const initial = values();
  const used = link.max_clicks ? `${number(link.used_clicks ?? 0)} used so far.` : "Counted from when you set it.";
  const isLimited = Boolean(
    link.starts_at || link.expires_at || link.max_clicks || link.fallback_url || link.disabled || link.confirm,
  );
  const isUnusual =
    (link.redirect_status ?? 302) !== 302 || link.forward_query === false || link.forward_path || link.template;

  const element = h(
    "fieldset",
    "editor",
    h(
      "div",
      "card padded stack",
      field("Destination", url),
      place?.element,
      h("div", "columns", field("Title", title), field("Tags", tags.element)),
    ),
    section("tag", "Campaign", "UTM parameters, written into each destination", utm.isUsed, utm.element),
    section(
      "branch",
      "Rules",
      "Send some visitors elsewhere, or split them for a test",
      Boolean(link.rules?.length),
      rules.element,
    ),
    section(
      "chart",
      "Conversions",
      "Count the sign-ups and sales that it brings",
      Boolean(link.track_conversions),
      tracking.element,
    ),
    section("desktop", "Preview", "What chats and social networks show", Boolean(link.preview), preview.element),
    section("clock", "Availability", "A start, an end, a click limit or a button", isLimited, [
      h(
        "div",
        "columns three",
        field("Starts", starts.element, `Times are in ${ZONE}.`),
        field("Expires", expires.element),
        field("Click limit", limit, used),
      ),
      field("Fallback", fallback, "Where visitors go while the link is not active. Without one, they see a notice."),
      confirm.element,
      disabled.element,
    ]),
    section("lock", "Password", "Ask visitors for one before they go on", Boolean(link.has_password), [
      h("div", "columns", field(link.has_password ? "New password" : "Password", password)),
      link.has_password && unlock.element,
    ]),
    section("sliders", "Redirect", "The status code, what is passed on, and a template", Boolean(isUnusual), [
      h(
        "div",
        "columns",
        field("Status", status, "Browsers remember a permanent one for a while, so some repeat clicks go uncounted."),
      ),
      query.element,
      path.element,
      field(
        "Template",
        template,
        "For /code/123, {1} becomes 123. {2} is the next part, and {path} is all of them. /code alone leads to the destination.",
      ),
    ]),
    section("file", "Note", "For you and your team", Boolean(link.note), h("div", "field", note)),
  );
  /** Only these are sent, so a field that was left alone keeps its exact value. @param {string[]} [also] */
  const changes = (also = []) =>
    Object.fromEntries(
      Object.entries(values()).filter(
        ([name, value]) => also.includes(name) || JSON.stringify(value) !== JSON.stringify(initial[name]),
      ),
    );
  return { element, changes, check: rules.check };
}
