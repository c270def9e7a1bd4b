//! The codes that a path may mean, in the order in which they are tried.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use super::location;
use crate::Code;

const MAX_PREFIX_SEGMENTS: usize = 4;
/// A code can itself end in dots, so it is tried with a few of them before it is tried with none.
const MAX_DOTS_KEPT: usize = 3;
/// What a sentence, a bracket or a chat program leaves on the end of a link.
const TRAILING: &str = "/.,;:!?)]}>'\"*…。、，；：！？）」』】》”’»\u{200b}";

#[derive(Debug, PartialEq, Eq)]
pub struct Spelling<'a> {
    pub code: Code,
    pub by: Match<'a>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Match<'a> {
    Exact,
    /// A chosen code in any letter case, where only one fits.
    AnyCase,
    /// A link that forwards paths. `rest` follows the code's slash, and is still encoded.
    Prefix {
        rest: &'a str,
    },
}

/// `path` is as it was sent, without its leading slash. Only the first spelling is worked out until more are needed.
pub fn spellings(path: &str) -> impl Iterator<Item = Spelling<'_>> {
    let exact = decoded(path).parse().ok().map(|code| Spelling { code, by: Match::Exact });
    exact.into_iter().chain(std::iter::once_with(|| forgiven(path)).flatten())
}

/// One way to read a path.
pub struct Reading<'a> {
    pub code: Code,
    pub in_any_case: bool,
    /// Only a link that takes paths fits if there is one. It is still encoded.
    pub rest: Option<&'a str>,
}

/// The [`spellings`], and then the prefixes again in any letter case.
pub fn readings(path: &str) -> impl Iterator<Item = Reading<'_>> {
    fn read(Spelling { code, by }: Spelling<'_>) -> Reading<'_> {
        let rest = if let Match::Prefix { rest } = by { Some(rest) } else { None };
        Reading { code, in_any_case: by == Match::AnyCase, rest }
    }
    let again = std::iter::once_with(|| prefixes(path)).flatten();
    spellings(path).map(read).chain(again.map(|prefix| Reading { in_any_case: true, ..read(prefix) }))
}

/// Bytes that are not UTF-8 become U+FFFD, which no code holds.
pub fn decoded(path: &str) -> Cow<'_, str> {
    percent_decode_str(path).decode_utf8_lossy()
}

fn forgiven(path: &str) -> Vec<Spelling<'_>> {
    let whole = decoded(path);
    let trimmed = trimmed(&whole);
    let any_case: Vec<Code> = whole.parse().ok().into_iter().chain(trimmed.iter().cloned()).collect();
    let exact = trimmed.into_iter().map(|code| Spelling { code, by: Match::Exact });
    let any_case = any_case.into_iter().map(|code| Spelling { code, by: Match::AnyCase });
    exact.chain(any_case).chain(prefixes(path)).collect()
}

fn trimmed(whole: &str) -> Vec<Code> {
    let is_trailing = |character: char| character.is_whitespace() || TRAILING.contains(character);
    let bare = whole.trim_end_matches(is_trailing);
    if bare.len() == whole.len() {
        return Vec::new();
    }
    let tail = &whole[bare.len()..];
    let dots = tail.bytes().take_while(|&byte| byte == b'.').count();
    let most_kept = dots.min(tail.len() - 1).min(MAX_DOTS_KEPT);
    (0..=most_kept).rev().filter_map(|kept| whole[..bare.len() + kept].parse().ok()).collect()
}

fn prefixes(path: &str) -> Vec<Spelling<'_>> {
    if location::climbs(path) {
        return Vec::new();
    }
    let slashes: Vec<usize> = path.match_indices('/').map(|(at, _)| at).take(MAX_PREFIX_SEGMENTS).collect();
    let prefix = |&at: &usize| {
        Some(Spelling {
            code: decoded(&path[..at]).parse().ok()?,
            by: Match::Prefix { rest: &path[at + 1..] },
        })
    };
    slashes.iter().rev().filter_map(prefix).collect()
}
