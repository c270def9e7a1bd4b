//! The terms of the search index. A word is indexed by its beginnings of fixed lengths, so a search is a look-up of
//! whole terms, which FTS5 streams in list order. Its own prefix queries would gather every match first.
//!
//! Removing a link from the index takes the very terms that were added, so changing these needs a migration.

use firn_core::Link;

use crate::links::{Search, beginnings, words};

/// Longest first.
const LENGTHS: [usize; 3] = [7, 5, 3];

pub(super) fn of_link(link: &Link) -> String {
    let text = Search::text_of(link);
    let mut terms: Vec<&str> = words(&text).flat_map(|word| beginnings(word, &LENGTHS)).collect();
    terms.sort_unstable();
    terms.dedup();
    terms.join(" ")
}

/// An FTS5 query that proposes every link that the search finds. `None` if its words are too short to narrow it.
pub(super) fn of_search(search: &Search) -> Option<String> {
    let terms: Vec<_> = search
        .words
        .iter()
        .filter_map(|word| beginnings(word, &LENGTHS).next())
        .map(|term| format!("\"{term}\""))
        .collect();
    (!terms.is_empty()).then(|| terms.join(" "))
}
