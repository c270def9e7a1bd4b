//! A cell's text, as it is compared and as it is quoted in a message.

use crate::error::excerpt;

/// Pasted text brings invisible characters with it.
pub(crate) fn trim(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}'))
}

pub(crate) fn listed(names: &[String]) -> String {
    names.iter().take(20).map(|name| excerpt(trim(name))).collect::<Vec<_>>().join(", ")
}
