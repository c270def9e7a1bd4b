//! What a list of links asks for. An index only proposes links; [`LinkQuery::admits`] decides, on both stores.

use std::fmt;
use std::str::FromStr;

use firn_core::{Destination, Domain, Id, Link, Workspace};
use unicode_normalization::UnicodeNormalization;

#[derive(Debug, Clone, Default)]
pub struct LinkQuery {
    /// `None` is every domain.
    pub domains: Option<Vec<Domain>>,
    pub tag: Option<String>,
    pub url: Option<Destination>,
    pub search: Option<Search>,
    /// Lists tombstones too. Only a list with no other filter finds them all.
    pub with_deleted: bool,
    pub cursor: Option<Cursor>,
    pub limit: usize,
}

/// Whose links a list holds. The default is all of the default workspace.
#[derive(Debug, Clone, Default)]
pub struct Within {
    pub workspace: Workspace,
    pub owner: Option<Id>,
    /// The name that made them. No index holds it.
    pub created_by: Option<String>,
    pub only: Option<Only>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Only {
    /// The query must be `with_deleted`.
    Deleted,
    /// Those with a dead destination.
    Dead,
}

impl Only {
    pub(crate) fn admits(self, link: &Link) -> bool {
        match self {
            Self::Deleted => link.deleted && link.alias_of.is_none(),
            Self::Dead => !link.deleted && !link.dead_destinations.is_empty(),
        }
    }
}

impl Within {
    pub fn admits(&self, link: &Link) -> bool {
        link.workspace == self.workspace
            && self.owner.is_none_or(|owner| link.owner == Some(owner))
            && self.only.is_none_or(|only| only.admits(link))
            && (self.created_by.is_none() || self.created_by == link.created_by)
    }
}

impl From<Workspace> for Within {
    fn from(workspace: Workspace) -> Self {
        Self { workspace, ..Self::default() }
    }
}

#[derive(Debug, Default)]
pub struct LinkPage {
    pub links: Vec<Link>,
    pub next: Option<Cursor>,
}

impl LinkQuery {
    pub fn admits(&self, link: &Link) -> bool {
        (self.with_deleted || !link.deleted)
            && self.domains.as_ref().is_none_or(|domains| domains.contains(&link.domain))
            && self.tag.as_ref().is_none_or(|tag| link.tags.contains(tag))
            && self.url.as_ref().is_none_or(|url| *url == link.url)
            && self.search.as_ref().is_none_or(|search| search.finds(link))
    }
}

/// The last position that a page covered, in the order of the store that made it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cursor(pub(crate) i64, pub(crate) i64);

#[derive(Debug, thiserror::Error)]
#[error("expected the `next_cursor` of an earlier page")]
pub struct CursorError;

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}.{:x}", self.0, self.1)
    }
}

impl FromStr for Cursor {
    type Err = CursorError;
    fn from_str(text: &str) -> Result<Self, CursorError> {
        let part = |hex| i64::from_str_radix(hex, 16).ok().filter(|number| *number >= 0).ok_or(CursorError);
        let (first, second) = text.split_once('.').ok_or(CursorError)?;
        Ok(Self(part(first)?, part(second)?))
    }
}

/// Finds the links in which each word of the text begins a word of a code, the title, the tags, the note or any destination. Letter case
/// and accents do not count.
#[derive(Debug, Clone)]
pub struct Search {
    /// Every link that is found has these.
    pub(crate) words: Vec<String>,
    /// A link needs these words too, unless it is on this domain.
    domain: Option<(Domain, Vec<String>)>,
}

impl Search {
    pub fn new(text: &str) -> Self {
        Self { words: words(&plain(text)).map(str::to_owned).collect(), domain: None }
    }

    /// For a text that begins with `name`, which is how short URLs on `domain` begin.
    pub fn beginning_with(domain: Domain, name: &str, rest: &str) -> Self {
        Self { domain: Some((domain, Self::new(name).words)), ..Self::new(rest) }
    }

    /// With the words of `text` too.
    pub(crate) fn and(&self, text: &str) -> Self {
        Self { words: [self.words.clone(), Self::new(text).words].concat(), domain: self.domain.clone() }
    }

    fn finds(&self, link: &Link) -> bool {
        let text = Self::text_of(link);
        let name = self.domain.iter().filter(|(domain, _)| *domain != link.domain).flat_map(|(_, name)| name);
        self.words.iter().chain(name).all(|wanted| words(&text).any(|word| word.starts_with(wanted)))
    }

    pub(crate) fn text_of(link: &Link) -> String {
        let mut text = [link.code.as_str(), link.title.as_deref().unwrap_or_default()].join(" ");
        for url in link.destinations().map(Destination::as_str) {
            let decoded = percent_encoding::percent_decode_str(url).decode_utf8_lossy();
            // A pasted URL has to find its link, and so do the words that it encodes.
            text.extend([" ", &decoded, " ", if decoded == url { "" } else { url }]);
        }
        text.extend(link.tags.iter().chain(&link.note).flat_map(|tag| [" ", tag]));
        text.extend(link.aliases.iter().flat_map(|alias| [" ", alias.as_str()]));
        plain(&text)
    }
}

/// In lower case and without accents.
fn plain(text: &str) -> String {
    let text = text.to_lowercase();
    if text.is_ascii() {
        return text;
    }
    let bare: String = text.nfd().filter(|mark| !matches!(mark, '\u{300}'..='\u{36f}')).nfc().collect();
    let whole =
        [("ß", "ss"), ("æ", "ae"), ("œ", "oe"), ("ø", "o"), ("ł", "l"), ("đ", "d"), ("ı", "i"), ("ς", "σ")];
    whole.into_iter().fold(bare, |text, (letter, plain)| text.replace(letter, plain))
}

/// Runs of letters and digits. An emoji, or a character of a script that is written without spaces, is a word alone.
pub(crate) fn words(mut text: &str) -> impl Iterator<Item = &str> {
    let stands_alone = |c: char| matches!(c, '\u{e00}'..='\u{eff}' | '\u{2600}'..='\u{27bf}' | '\u{3040}'..='\u{9fff}' | '\u{1f000}'..);
    std::iter::from_fn(move || {
        text = text.trim_start_matches(|c: char| !c.is_alphanumeric() && !stands_alone(c));
        let first = text.chars().next()?;
        let end = if stands_alone(first) {
            first.len_utf8()
        } else {
            text.find(|c: char| !c.is_alphanumeric() || stands_alone(c)).unwrap_or(text.len())
        };
        let word;
        (word, text) = text.split_at(end);
        Some(word)
    })
}

/// Those of a word's beginnings that an index holds, for `lengths` in bytes. So one character of most Asian scripts is
/// enough to search by.
pub(crate) fn beginnings<'a>(word: &'a str, lengths: &[usize]) -> impl Iterator<Item = &'a str> {
    lengths
        .iter()
        .filter(|&&length| length <= word.len())
        .map(|&length| &word[..word.ceil_char_boundary(length)])
}
