//! Referrers by site. One site sends visitors from many hosts, and from its apps.

use std::collections::HashMap;

use super::{Dimension, OTHER, Share};

/// A filter on the referrer that begins with this names a site. No host does.
pub const SITE_FILTER: &str = "site:";

/// Hosts with their subdomains, and the names of Android apps. The first that fits wins.
#[rustfmt::skip]
const SITES: &[(&str, &[&str])] = &[
    ("Gmail", &["mail.google.com", "com.google.android.gm"]),
    ("Outlook", &["outlook.live.com", "outlook.office.com", "outlook.office365.com", "com.microsoft.office.outlook"]),
    ("Yahoo Mail", &["mail.yahoo.com"]),
    ("Facebook", &["facebook.com", "fb.com", "fb.me", "com.facebook.katana", "com.facebook.lite"]),
    ("Messenger", &["messenger.com", "com.facebook.orca"]),
    ("Instagram", &["instagram.com", "com.instagram.android"]),
    ("Threads", &["threads.net", "threads.com"]),
    ("X", &["t.co", "x.com", "twitter.com", "com.twitter.android"]),
    ("LinkedIn", &["linkedin.com", "lnkd.in", "com.linkedin.android"]),
    ("YouTube", &["youtube.com", "youtu.be", "com.google.android.youtube"]),
    ("TikTok", &["tiktok.com", "com.zhiliaoapp.musically"]),
    ("Reddit", &["reddit.com", "redd.it", "com.reddit.frontpage"]),
    ("Pinterest", &["pinterest.com", "pin.it", "com.pinterest"]),
    ("Bluesky", &["bsky.app"]),
    ("Snapchat", &["snapchat.com"]),
    ("WhatsApp", &["whatsapp.com", "wa.me", "l.wl.co", "com.whatsapp"]),
    ("Telegram", &["t.me", "telegram.org", "org.telegram.messenger"]),
    ("Slack", &["slack.com", "slack-redir.net", "com.slack"]),
    ("Discord", &["discord.com", "discordapp.com"]),
    ("Microsoft Teams", &["teams.microsoft.com", "teams.live.com", "teams.cdn.office.net"]),
    ("Hacker News", &["news.ycombinator.com"]),
    ("Wikipedia", &["wikipedia.org"]),
    ("VK", &["vk.com", "vk.ru"]),
    ("Google", &["com.google.android.googlequicksearchbox"]),
    ("Bing", &["bing.com"]),
    ("DuckDuckGo", &["duckduckgo.com"]),
    ("Yahoo", &["yahoo.com", "yahoo.co.jp"]),
    ("Baidu", &["baidu.com"]),
    ("ChatGPT", &["chatgpt.com", "chat.openai.com"]),
];

/// These have a host in each country, such as `google.co.uk`.
const WORLDWIDE: [(&str, &str); 3] =
    [("Google", "google."), ("Yandex", "yandex."), ("Pinterest", "pinterest.")];

/// A well-known site's name, or else the host without a prefix such as `www.` or `m.`.
pub fn site_of(host: &str) -> &str {
    let is_within =
        |own: &&str| host.strip_suffix(own).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    if let Some((name, _)) = SITES.iter().find(|(_, hosts)| hosts.iter().any(is_within)) {
        return name;
    }
    let bare = match host.split_once('.') {
        Some(("www" | "m" | "mobile" | "amp" | "l" | "lm", rest)) if rest.contains('.') => rest,
        _ => host,
    };
    let is_country = |ending: &str| {
        ending == "com" || ending.trim_start_matches("com.").trim_start_matches("co.").len() == 2
    };
    WORLDWIDE
        .iter()
        .find(|(_, start)| bare.strip_prefix(start).is_some_and(is_country))
        .map_or(bare, |(name, _)| name)
}

/// A whole breakdown of referrers as one of up to `limit` sites, beside the blank row and `other`.
pub fn by_site(referrers: &[Share], limit: usize) -> Vec<Share> {
    let mut sums = HashMap::<&str, u64>::new();
    referrers.iter().for_each(|share| *sums.entry(site_of(&share.value)).or_default() += share.clicks);
    let mut other = sums.remove(OTHER).unwrap_or(0);
    let mut sites: Vec<_> =
        sums.into_iter().map(|(site, clicks)| Share { value: site.into(), clicks }).collect();
    sites.sort_by(|a, b| b.clicks.cmp(&a.clicks).then_with(|| a.value.cmp(&b.value)));
    let mut named = 0;
    sites.retain(|share| {
        let is_blank = share.value == Dimension::Referrer.blank();
        named += usize::from(!is_blank);
        let stays = is_blank || named <= limit;
        other += if stays { 0 } else { share.clicks };
        stays
    });
    sites.extend((other > 0).then(|| Share { value: OTHER.into(), clicks: other }));
    sites
}
