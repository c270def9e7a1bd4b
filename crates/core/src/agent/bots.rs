//! Tells bots from people. New bots appear daily and browsers hardly change. So an agent is a bot if it does not look
//! like a browser's, or if it says what it does or whom to contact. The names of phones and apps are not such words.

use super::holds_any;

/// How a browser's agent begins.
#[rustfmt::skip]
const OPENINGS: &[&str] = &[
    "mozilla/", "opera/", "lynx/", "w3m/", "links (", "elinks/", "dillo/", "netsurf/", "midori/", "ucweb/", "docomo/",
    "blackberry", "nokia", "[fban/", "instagram ",
];

/// Most Mozilla agents name one of these engines.
const ENGINES: &[&str] = &["webkit", "gecko", " rv:", "msie ", "trident/", "khtml", "presto", "opera"];

/// Consoles, feature phones, hobby systems and their browsers. No bot bothers to pose as one.
#[rustfmt::skip]
const RARE: &[&str] = &[
    "playstation", "nintendo", "xbox", "dreamcast", "webtv", "smarttv", "smart-tv", "hbbtv", "kindle", "palm", "webos",
    "midp", "symbian", "series40", "series60", "brew", "bada", "kaios", "maemo", "windows ce", "teleca", "obigo",
    "netfront", "polaris", "up.browser", "amiga", "morphos", "aros", "beos", "haiku", "syllable", "risc os", "os/2",
    "qnx", "plan 9", "inferno", "serenity", "ladybird", "netsurf", "dillo", "konqueror", "icab", "omniweb", "browse",
];

/// The systems that a browser which calls itself `compatible` goes on to name.
const SYSTEMS: &[&str] =
    &["msie ", "windows", "macintosh", "mac os", "x11", "linux", "bsd", "sunos", "android"];

/// What only a program says of itself.
#[rustfmt::skip]
const TRADES: &[&str] = &[
    "crawl", "spider", "scraper", "fetcher", "preview", "validator", "archiver", "indexer", "headless", "uptime",
    "synthetic", "screenshot", "thumbnail", "prerender", "httpclient", "http-client", "favicon", "sitemap",
    "externalhit", "+http", "mailto:",
    // TikTok loads a page this way before anyone has tapped its link.
    "thirdlandingpagefeinfra",
];

/// Tools that drive a real browser, and previewers that borrow a browser's agent.
#[rustfmt::skip]
const TOOLS: &[&str] = &[
    "lighthouse", "phantomjs", "selenium", "playwright", "puppeteer", "cypress/", "jsdom", "wkhtml", " splash ",
    "powershell", "pingdom", "gtmetrix", "ptst/", "dareboost", "catchpoint", "datadog", "newrelic", "appinsights",
    "google-", "-google", "googleother", "page speed", "embedly", "iframely", "nikto", "openvas", "zgrab",
    "nmap scripting", "sqlmap", "ms-office", "msoffice", "httrack",
];

/// Bots say these too, but so do the names of apps.
#[rustfmt::skip]
const HINTS: &[&str] = &[
    "scrap", "fetch", "monitor", "checker", "check/", "check)", "validat", "archiv", "index", "analy", "audit", "probe",
    "inspect", "verif", "snapshot", "render", "parser", "extract", "proxy", "feed", "-agent", "agent/", " agent)", "survey",
    "research", "finder", "scan/", "scan)", "scanner", "-scan", "test/", "testing", "security", "http:", "https:", "www.",
];

/// Phone makers and other words that end as a bot's name does.
const NOT_BOTS: &[&str] = &["cubot", "m_bot", "m bot", "abbot", "talbot", "cabot", "irobot"];

/// `text` is in lower case.
pub(super) fn is_bot(text: &str) -> bool {
    if !looks_like_a_browser(text) {
        return true;
    }
    let text = without_the_phone(text);
    let is_app = holds_any(&text, &["; wv)", "[fb", "instagram "])
        || text.contains(" mobile/") && !holds_any(&text, &["version/", "crios/"]);
    // An app may be called anything, so only a name with a version counts there.
    names_a_bot(&text, is_app)
        || holds_any(&text, TRADES)
        || holds_any(&text, TOOLS)
        || !is_app && (holds_any(&text, HINTS) || names_a_host(&text))
}

fn looks_like_a_browser(text: &str) -> bool {
    let (is_rare, mut claims) = (holds_any(text, RARE), text.split("compatible").skip(1));
    // A bot adds its own `compatible` to a browser's agent, with its name and no system after it.
    let names_a_system = |rest: &str| {
        let comment = rest.split(')').next().unwrap_or_default();
        holds_any(comment, SYSTEMS) || holds_any(comment, RARE)
    };
    let is_compatible = text.contains("(compatible");
    (OPENINGS.iter().any(|opening| text.starts_with(opening)) || text.contains("profile/midp"))
        && (!text.starts_with("mozilla/") || is_rare || is_compatible || holds_any(text, ENGINES))
        && claims.all(names_a_system)
}

/// Leaves out an Android phone's model and build, which can hold any letters, and what an app says of the device.
fn without_the_phone(text: &str) -> String {
    let text = ["[fb", "instagram "].iter().fold(text, |text, app| {
        text.find(app).filter(|&at| !text[at..].contains("http")).map_or(text, |at| &text[..at + app.len()])
    });
    let phone = text.find("android").zip(text.find(") applewebkit")).filter(|(start, end)| start < end);
    match phone.filter(|&(start, end)| {
        !holds_any(&text[start..end], &["http", "compatible", "spider", "bot/", "bot-"])
    }) {
        Some((start, end)) => {
            let web_view = if text[..end].ends_with("; wv") { "; wv" } else { "" };
            [&text[..start], web_view, &text[end..]].concat()
        }
        None => text.into(),
    }
}

fn names_a_bot(text: &str, needs_a_version: bool) -> bool {
    text.match_indices("bot").any(|(at, _)| {
        let (name, after) = text.split_at(at + 3);
        let ends_a_name = if needs_a_version {
            after.starts_with('/')
        } else {
            !after.trim_start_matches('s').starts_with(char::is_alphabetic)
        };
        ends_a_name && !NOT_BOTS.iter().any(|other| name.ends_with(other))
    })
}

/// An app's name in reverse order, like `jp.co.example.app`, is none.
fn names_a_host(text: &str) -> bool {
    [".com", ".org", ".ai"].iter().any(|ending| {
        text.match_indices(ending)
            .any(|(at, _)| !text[at + ending.len()..].starts_with(|c: char| c.is_alphanumeric() || c == '.'))
    })
}
