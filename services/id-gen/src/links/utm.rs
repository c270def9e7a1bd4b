//! Writes UTM fields into a destination's query, and leaves every other byte as it was.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const VALUE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// No value, or an empty one, removes the key.
pub(super) fn with_value(url: &str, key: &str, value: Option<&str>) -> String {
    let (url, fragment) = url.split_at(url.find('#').unwrap_or(url.len()));
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    let pair = value
        .filter(|value| !value.is_empty())
        .map(|value| format!("{key}={}", utf8_percent_encode(value, VALUE)));
    let others = query.split('&').filter(|pair| !query.is_empty() && pair.split('=').next() != Some(key));
    let query = others.chain(pair.as_deref()).collect::<Vec<_>>().join("&");
    format!("{base}{}{query}{fragment}", if query.is_empty() { "" } else { "?" })
}
