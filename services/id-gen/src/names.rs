//! The names that people give to tags, rules, keys and lists.

use crate::error::Invalid;

const MAX_NAME_CHARS: usize = 100;

/// Trimmed.
pub(crate) fn name(field: &str, text: &str) -> Result<String, Invalid> {
    let text = text.trim();
    if text.is_empty() || text.chars().count() > MAX_NAME_CHARS {
        Err(Invalid::new(field, format!("a name holds from 1 to {MAX_NAME_CHARS} characters")))
    } else if text.contains(char::is_control) {
        Err(Invalid::new(field, "a name cannot hold a line break or another control character"))
    } else {
        Ok(text.into())
    }
}
