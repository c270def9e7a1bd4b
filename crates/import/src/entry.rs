//! What a file says about one link.

use std::sync::Arc;

use firn_core::domain::HostName;
use firn_core::link::{Origin, RedirectStatus};
use firn_core::rule::Rule;
use firn_core::{Code, Destination, Id, Link, LinkKey, UnixMillis};

use crate::{Given, More};

/// A row with two codes makes two entries.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    /// Where the row begins, as an editor or a spreadsheet counts.
    pub line: u64,
    /// Among the rows that hold data, from 1. It tells apart the links of a JSON file that is all one line.
    pub row: u64,
    /// The short link or the code, as the file has it.
    pub old: Option<String>,
    pub verdict: Verdict,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    Link(Box<Draft>),
    /// There is nothing to import, and nothing to mend.
    Skipped(String),
    /// Another row has this code, for another destination.
    Conflict(String),
    Rejected(String),
}

/// A link that lacks its ID, and perhaps its code.
#[derive(Debug, Clone, PartialEq)]
pub struct Draft {
    pub host: Option<HostName>,
    /// `host` was the old server's default domain, so it means the default one here unless it is registered.
    pub on_default_domain: bool,
    pub code: Option<Code>,
    pub origin: Origin,
    pub url: Destination,
    pub created_at: Option<UnixMillis>,
    pub updated_at: Option<UnixMillis>,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub disabled: bool,
    /// It had a password, and so it arrives disabled.
    pub protected: bool,
    pub starts_at: Option<UnixMillis>,
    pub expires_at: Option<UnixMillis>,
    pub max_clicks: Option<u64>,
    /// How much of `max_clicks` is gone.
    pub used_clicks: u64,
    pub fallback_url: Option<Destination>,
    pub redirect_status: RedirectStatus,
    pub forward_query: bool,
    pub forward_path: bool,
    pub rules: Vec<Rule>,
    pub imported_clicks: u64,
    /// It had routing rules of another product's, which cannot come along.
    pub lost_routing: bool,
    /// Among rows with one short link the newest is right, and not the first.
    pub newest_wins: bool,
    /// It has no code, and an earlier row is the same link.
    pub repeated: bool,
}

/// What else is known of an [`Entry`].
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Details {
    /// Where the link was, before [`crate::Options::domain`] moved it.
    pub old_host: Option<HostName>,
    /// The path of its short URL, decoded and with no slash at either end.
    pub old_path: Option<String>,
    /// The row says where a domain's `/` leads. Its verdict is `Skipped`, since that is no link.
    pub root: Option<Box<Root>>,
    pub track_conversions: bool,
    /// `None` if the row has none of it.
    pub more: Option<Box<More>>,
    pub given: Given,
    /// Only if [`crate::LinkFile::keep_originals`] was called.
    pub original: Option<Arc<Original>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Root {
    pub host: Option<HostName>,
    pub url: Destination,
}

/// A row as the file has it. It may have more cells than headings, or fewer.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Original {
    pub headings: Arc<[String]>,
    pub cells: Vec<String>,
}

impl Details {
    /// Roughly how much memory its text takes.
    pub fn text_bytes(&self) -> usize {
        let of_more = |More { note, template, preview, aliases, .. }: &More| {
            let texts =
                [note, &preview.title, &preview.description].into_iter().flatten().map(String::as_str);
            let urls = template
                .iter()
                .map(|template| template.unfilled())
                .chain(&preview.image)
                .map(Destination::as_str);
            texts
                .chain(urls)
                .chain(aliases.iter().map(Code::as_str))
                .map(|text| size_of::<String>() + text.len())
                .sum()
        };
        self.more.as_deref().map_or(0, of_more) + self.original.as_deref().map_or(0, Original::text_bytes)
    }
}

impl Original {
    /// Roughly how much memory it takes, with headings that other rows may share.
    pub fn text_bytes(&self) -> usize {
        self.headings.iter().chain(&self.cells).map(|text| size_of::<String>() + text.len()).sum()
    }
}

impl Entry {
    /// Roughly how much memory its text takes.
    pub fn text_bytes(&self) -> usize {
        let Verdict::Link(draft) = &self.verdict else { return 0 };
        let urls = [&draft.url]
            .into_iter()
            .chain(&draft.fallback_url)
            .chain(draft.rules.iter().map(|rule| &rule.url));
        let texts = draft.tags.iter().chain(&draft.title).map(|text| size_of::<String>() + text.len());
        urls.map(|url| url.as_str().len()).chain(texts).sum::<usize>() + size_of_val(&draft.rules[..])
    }
}

impl Draft {
    pub fn into_link(self, id: Id, key: LinkKey, now: UnixMillis) -> Link {
        let created_at = self.created_at.unwrap_or(now);
        Link {
            updated_at: self.updated_at.unwrap_or(created_at),
            title: self.title,
            tags: self.tags,
            disabled: self.disabled || self.protected,
            starts_at: self.starts_at,
            expires_at: self.expires_at,
            max_clicks: self.max_clicks,
            fallback_url: self.fallback_url,
            redirect_status: self.redirect_status,
            forward_query: self.forward_query,
            forward_path: self.forward_path,
            rules: self.rules,
            imported_clicks: self.imported_clicks,
            ..Link::new(id, key, self.origin, self.url, created_at)
        }
    }
}
