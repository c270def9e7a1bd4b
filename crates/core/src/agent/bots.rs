//! Tells bots from people. New bots appear daily and browsers hardly change, so an agent is a bot unless it has the
//! shape of a browser, and then only if it says what it does or whom to contact.

use super::holds_any;

/// How a browser's agent begins.
const OPENINGS: &[&str] =
    &["mozilla/", "opera/", "lynx/", "w3m/", "links (", "elinks/", "dillo/", "ucweb/", "blackberry", "nokia"];

/// A Mozilla agent names one of these engines.
const ENGINES: &[&str] =
    &["webkit", "gecko", " rv:", "msie ", "trident/", "khtml", "presto", "opera", "netfront"];

/// The browsers that call themselves `compatible`. Anything else that does is a bot.
const COMPATIBLE: &[&str] = &["msie ", "konqueror", "icab", "omniweb", "netfront"];

/// What programs say that they do.
const TRADES: &[&str] = &[
    "crawl",
    "spider",
    "scrap",
    "fetch",
    "preview",
    "monitor",
    "check",
    "validat",
    "archiv",
    "index",
    "headless",
    "analy",
    "audit",
    "probe",
    "inspect",
    "verif",
    "uptime",
    "synthetic",
    "screenshot",
    "snapshot",
    "thumbnail",
    "render",
    "parser",
    "extract",
    "proxy",
    "feed",
    "rss",
    "agent",
    "survey",
    "research",
    "finder",
    "httpclient",
    "http-client",
    "scan/",
    "scan)",
    "scanner)",
    "-scan",
    "test/",
    "testing",
    "security",
    "favicon",
    "sitemap",
];

/// Tools that drive a real browser, and previewers that borrow a browser's agent.
const TOOLS: &[&str] = &[
    "lighthouse",
    "phantomjs",
    "selenium",
    "playwright",
    "puppeteer",
    "cypress",
    "jsdom",
    "wkhtml",
    "splash",
    "powershell",
    "pingdom",
    "gtmetrix",
    "ptst",
    "dareboost",
    "catchpoint",
    "datadog",
    "newrelic",
    "appinsights",
    "google-",
    "-google",
    "googleother",
    "page speed",
    "externalhit",
    "embedly",
    "iframely",
    "nikto",
    "openvas",
    "zgrab",
    "nmap",
    "sqlmap",
    "ms-office",
    "msoffice",
];

/// Phone makers whose names end as a bot's does.
const NOT_BOTS: &[&str] = &["cubot", "m_bot", "m bot"];

/// `text` is in lower case.
pub(super) fn is_bot(text: &str) -> bool {
    !looks_like_a_browser(text)
        || names_a_bot(text)
        || gives_a_contact(text)
        || holds_any(text, TRADES)
        || holds_any(text, TOOLS)
}

fn looks_like_a_browser(text: &str) -> bool {
    let claims = |rest: &str| {
        let claimed = rest.trim_start_matches([';', ',', ' ']);
        COMPATIBLE.iter().any(|name| claimed.starts_with(name))
    };
    OPENINGS.iter().any(|opening| text.starts_with(opening))
        && (!text.starts_with("mozilla/") || holds_any(text, ENGINES))
        && text.split("compatible").skip(1).all(claims)
}

fn names_a_bot(text: &str) -> bool {
    text.match_indices("bot").any(|(at, _)| !NOT_BOTS.iter().any(|name| text[..at + 3].ends_with(name)))
}

/// A web or mail address. An app's name in reverse order, like `jp.co.example.app`, is neither.
fn gives_a_contact(text: &str) -> bool {
    let ends_a_host = |ending: &&str| {
        text.match_indices(*ending)
            .any(|(at, _)| !text[at + ending.len()..].starts_with(|c: char| c.is_alphanumeric() || c == '.'))
    };
    holds_any(text, &["http:", "https:", "www.", "mailto:"])
        || [".com", ".org", ".ai"].iter().any(ends_a_host)
}
