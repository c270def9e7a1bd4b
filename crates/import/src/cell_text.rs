//! A cell's text, as it is compared and as it is quoted in a message.

use firn_core::domain::HostName;

use crate::error::excerpt;

/// Pasted text brings invisible characters with it.
pub(crate) fn trim(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}'))
}

pub(crate) fn listed(names: &[String]) -> String {
    names.iter().take(20).map(|name| excerpt(trim(name))).collect::<Vec<_>>().join(", ")
}

/// By its look alone. One with no scheme has to begin with a host name that ends in letters.
pub(crate) fn is_url(cell: &str) -> bool {
    let cell = trim(cell);
    if let Some((scheme, _)) = cell.split_once("://") {
        return !scheme.is_empty() && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric());
    }
    let host = cell.split(['/', '?', '#']).next().unwrap_or_default();
    host.rsplit_once('.').is_some_and(|(_, top)| top.len() > 1 && top.chars().all(char::is_alphabetic))
        && host.parse::<HostName>().is_ok()
}
