//! What a `User-Agent` says: a person or a bot, and the families of system, device and browser.

mod bots;
mod families;
mod previewers;

pub use self::families::browsers;
pub use self::previewers::is_previewer;
use crate::platform::{Device, Os};

/// Whatever follows tells nothing new, and would only cost time.
const READ_BYTES: usize = 512;

/// Put before the agent of a visitor who has shown that they are a person, by pressing a page's button. No header can
/// hold it, so no visitor can send it.
pub const CONFIRMED: char = '\u{1}';

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Agent {
    /// A crawler, a link preview, a script, or no agent at all.
    pub bot: bool,
    pub os: Option<Os>,
    pub device: Option<Device>,
    pub browser: Option<&'static str>,
}

/// It takes a few microseconds, so memoise it where every click needs it.
pub fn classify(user_agent: &str) -> Agent {
    let text = user_agent[..user_agent.floor_char_boundary(READ_BYTES)].trim().to_ascii_lowercase();
    let os = families::os(&text);
    Agent {
        bot: !text.starts_with(CONFIRMED) && bots::is_bot(&text),
        os,
        device: families::device(&text, os),
        browser: families::browser(&text, os),
    }
}

fn holds_any(text: &str, marks: &[&str]) -> bool {
    marks.iter().any(|mark| text.contains(mark))
}
