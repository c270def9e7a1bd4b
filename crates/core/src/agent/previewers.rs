//! The programs that draw a link's card in a chat or a feed. A search engine is none: it must see what people see.

use super::{READ_BYTES, bots, holds_any};

/// iMessage poses as the first two, Signal as WhatsApp, and Teams as Skype.
#[rustfmt::skip]
const PREVIEWERS: &[&str] = &[
    "facebookexternalhit", "twitterbot", "facebot", "slackbot", "discordbot", "linkedinbot", "telegrambot", "whatsapp",
    "skypeuripreview", "microsoftpreview", "google-pagerenderer", "mastodon", "pleroma", "akkoma", "misskey", "summalybot",
    "cardyb", "redditbot", "pinterestbot", "pinterest/0.", "vkshare", "viber", "snap url preview", "kakaotalk-scrap",
    "line-poker", "mattermost", "rocket.chat", "zulipurlpreview", "synapse", "embedly", "iframely",
];

pub fn is_previewer(user_agent: &str) -> bool {
    let text = user_agent[..user_agent.floor_char_boundary(READ_BYTES)].trim().to_ascii_lowercase();
    // The same apps name themselves when a person opens a link in them.
    holds_any(&text, PREVIEWERS) && bots::is_bot(&text)
}
