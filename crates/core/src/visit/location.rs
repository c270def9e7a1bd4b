//! The `Location` of a redirect. The destination's own bytes are never changed, and what a visitor adds can neither
//! end the header nor lead to another host.

use std::borrow::Cow;
use std::collections::HashSet;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{decoded, query};
use crate::Destination;

const IN_QUERY: &AsciiSet = &CONTROLS.add(b' ').add(b'#');
/// Browsers read a backslash in a path as a slash.
const IN_PATH: &AsciiSet = &IN_QUERY.add(b'?').add(b'\\');

/// `destination` with the visitor's `path` below it and their `query` after its own. Both are as they were sent.
pub fn compose<'a>(destination: &'a Destination, path: &str, query: &str) -> Cow<'a, str> {
    let url = destination.as_str();
    if path.is_empty() && query.is_empty() {
        return url.into();
    }
    let (rest, fragment) = url.split_at(url.find('#').unwrap_or(url.len()));
    let (base, own_query) = rest.split_at(rest.find('?').unwrap_or(rest.len()));
    let mut location = String::with_capacity(url.len() + path.len() + query.len() + 2);
    location.push_str(base);
    if !path.is_empty() {
        if !base.ends_with('/') {
            location.push('/');
        }
        location.extend(utf8_percent_encode(path, IN_PATH));
    }
    location.push_str(own_query);

    let own_keys: HashSet<_, foldhash::fast::RandomState> =
        query::pairs(query::of(url)).map(query::key).collect();
    let mut separator = match own_query {
        "" => "?",
        _ if own_query == "?" || own_query.ends_with('&') => "",
        _ => "&",
    };
    for pair in query::pairs(query) {
        let key = query::key(pair);
        if key != query::SCAN_KEY && !own_keys.contains(&key) {
            location.push_str(std::mem::replace(&mut separator, "&"));
            location.extend(utf8_percent_encode(pair, IN_QUERY));
        }
    }
    location.push_str(fragment);
    location.into()
}

/// Whether a browser would resolve a part of `path` against the destination, and so leave the folder that its owner
/// chose. Such a path is not passed on.
pub fn climbs(path: &str) -> bool {
    path.split('/').any(|segment| matches!(&*decoded(segment), "." | ".."))
}
