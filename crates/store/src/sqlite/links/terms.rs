//! The terms of the search index. A word is indexed by its beginnings of fixed lengths, so a search is a look-up of
//! whole terms, which FTS5 streams in list order. Its own prefix queries would gather every match first.
//!
//! Removing a link from the index takes the very terms that were added, so changing these needs a migration.

use firn_core::{Link, Workspace};

use crate::links::{Search, beginnings, words};

/// Longest first.
const LENGTHS: [usize; 3] = [7, 5, 3];
/// The links of the first release have no term for their workspace, so all others have this one. Like theirs, it is
/// longer than any word's term.
const NOT_DEFAULT: &str = "inaworkspace";

pub(super) fn of_link(link: &Link) -> String {
    let text = Search::text_of(link);
    let mut terms: Vec<&str> = words(&text).flat_map(|word| beginnings(word, &LENGTHS)).collect();
    terms.sort_unstable();
    terms.dedup();
    match link.workspace.is_default() {
        true => terms.join(" "),
        false => [&terms.join(" "), NOT_DEFAULT, &of_workspace(&link.workspace)].join(" "),
    }
}

/// In hex, since the tokenizer would split a name at its hyphens.
fn of_workspace(workspace: &Workspace) -> String {
    NOT_DEFAULT.to_owned() + &hex::encode(workspace.as_str())
}

/// An FTS5 query that proposes every link that the search finds. `None` if its words are too short to narrow it.
pub(super) fn of_search(workspace: &Workspace, search: &Search) -> Option<String> {
    let terms: Vec<_> = search
        .words
        .iter()
        .filter_map(|word| beginnings(word, &LENGTHS).next())
        .map(|term| format!("\"{term}\""))
        .collect();
    let within = match workspace.is_default() {
        true => format!("NOT {NOT_DEFAULT}"),
        false => format!("AND {}", of_workspace(workspace)),
    };
    (!terms.is_empty()).then(|| format!("({}) {within}", terms.join(" ")))
}
