//! Query strings. Pairs are compared decoded, and passed on as they came.

use std::borrow::Cow;

use crate::Destination;

/// The key that marks a scan of a QR code.
pub const SCAN_KEY: &str = "qr";

/// Still encoded.
pub(crate) fn pairs(query: &str) -> impl Iterator<Item = &str> {
    query.split('&').filter(|pair| !pair.is_empty())
}

pub(crate) fn key(pair: &str) -> Cow<'_, str> {
    form_urlencoded::parse(pair.as_bytes()).next().map(|(key, _)| key).unwrap_or_default()
}

pub fn is_scan(query: &str) -> bool {
    pairs(query).any(|pair| key(pair) == SCAN_KEY)
}

/// The `utm_*` pairs of the visitor's query and then of the destination's, still encoded and joined by `&`.
pub fn campaign<'a>(query: &'a str, destination: &'a Destination) -> Cow<'a, str> {
    let is_utm = |pair: &&str| pair.starts_with("utm_");
    let own = of(destination.as_str());
    if query.is_empty() && pairs(own).all(|pair| is_utm(&pair)) {
        return own.into();
    }
    pairs(query).chain(pairs(own)).filter(is_utm).collect::<Vec<_>>().join("&").into()
}

/// The query of a URL, without its `?`.
pub(super) fn of(url: &str) -> &str {
    let Some((head, rest)) = url.split_once('?') else { return "" };
    if head.contains('#') { "" } else { rest.split_once('#').map_or(rest, |(query, _)| query) }
}
