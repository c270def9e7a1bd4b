//! Messages for Slack and Discord. Users' text stays text: it mentions nobody, and is no markup.

use std::cmp::Reverse;
use std::collections::HashMap;

use firn_core::conversion::{Conversion, Money};
use firn_core::stats::Block;
use firn_core::webhook::{EventType, Format};
use firn_core::{Link, LinkKey, Workspace};
use firn_directory::Directory;
use firn_feed::KnownLinks;
use serde_json::json;

/// With every character escaped, a message is still within Discord's 2,000.
const MAX_CHARS: usize = 950;
const MAX_CHARS_A_PART: usize = 300;
const LINKS_NAMED: usize = 5;
/// Keeps a Discord message from unfolding its links.
const SUPPRESS_EMBEDS: u8 = 4;

pub(super) fn of_link(directory: &Directory, format: Format, event: EventType, link: &Link) -> String {
    let what = match event {
        EventType::LinkCreated => "New link",
        EventType::LinkDeleted => "Link deleted",
        _ => "Link changed",
    };
    let head = format!("{what}: {}", part(&directory.short_url(&link.shown_key())));
    let lines =
        [Some(head), link.title.as_deref().map(part), Some(format!("Leads to {}", part(link.url.as_str())))];
    message(format, lines.into_iter().flatten())
}

pub(super) fn of_conversion(
    directory: &Directory,
    format: Format,
    conversion: &Conversion,
    link: Option<Link>,
) -> String {
    let (name, money) = (part(&conversion.name), conversion.money.clone());
    let head = match (conversion.refunds.last(), money) {
        (Some(refund), Some(money)) => {
            format!("Refund of {}: {name}", Money { amount: refund.amount, ..money })
        }
        (_, Some(money)) => format!("Conversion of {money}: {name}"),
        (_, None) => format!("Conversion: {name}"),
    };
    let link = link.filter(|link| link.workspace == conversion.workspace);
    message(
        format,
        [head]
            .into_iter()
            .chain(link.map(|link| format!("From {}", part(&directory.short_url(&link.shown_key()))))),
    )
}

pub(super) fn of_clicks(directory: &Directory, format: Format, clicks: &Block, codes: &KnownLinks) -> String {
    let mut by_link = HashMap::<_, usize>::new();
    clicks.rows.iter().for_each(|row| *by_link.entry((row.link, row.domain)).or_default() += 1);
    let mut ranked: Vec<_> = by_link.into_iter().collect();
    ranked.sort_unstable_by_key(|&((link, _), count)| (Reverse(count), link));
    let plural = |count: usize, thing: &str| format!("{count} {thing}{}", if count == 1 { "" } else { "s" });
    let head = format!("{} on {}", plural(clicks.rows.len(), "click"), plural(ranked.len(), "link"));
    let lines = ranked.into_iter().filter_map(|((link, domain), count)| {
        let key = LinkKey {
            domain: Workspace::whole_domain(clicks.domain(domain)),
            code: codes.get(&link)?.clone(),
        };
        Some(format!("{count} × {}", part(&directory.short_url(&key))))
    });
    message(format, [head].into_iter().chain(lines.take(LINKS_NAMED)))
}

/// On one line, so that it cannot pass for another part of the message.
fn part(text: &str) -> String {
    shortened(
        &text.replace(|letter: char| letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}'), " "),
        MAX_CHARS_A_PART,
    )
}

fn shortened(text: &str, chars: usize) -> String {
    text.char_indices().nth(chars).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

fn message(format: Format, lines: impl Iterator<Item = String>) -> String {
    let text = shortened(&lines.collect::<Vec<_>>().join("\n"), MAX_CHARS);
    let body = if format == Format::Discord {
        let content: String = text.split_inclusive([' ', '\n']).map(for_discord).collect();
        json!({ "content": content, "allowed_mentions": { "parse": [] }, "flags": SUPPRESS_EMBEDS })
    } else {
        let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        json!({ "text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false })
    };
    body.to_string()
}

/// Within a plain URL Discord reads no markup, and would show a backslash.
fn for_discord(word: &str) -> String {
    let is_url = ["https://", "http://"].iter().any(|scheme| word.starts_with(scheme));
    let marks = if is_url && !word.contains(['<', '>', '[', ']', '*', '`', '|', '@', '\\']) {
        ""
    } else {
        "\\*_~`|<>#-[]@"
    };
    word.chars()
        .flat_map(|letter| marks.contains(letter).then_some('\\').into_iter().chain([letter]))
        .collect()
}
