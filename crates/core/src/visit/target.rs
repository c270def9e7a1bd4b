//! As much of a link as a visit needs. Most links are an ID and a URL, and are kept as little more.

use std::borrow::Cow;

use smol_str::SmolStr;

use super::location;
use super::rules::{self, Visitor};
use crate::conversion::TokenKey;
use crate::link::{Preview, RedirectStatus, State};
use crate::rule::Rule;
use crate::template::{self, Template};
use crate::{Destination, Id, Link, UnixMillis};

/// How long a browser may keep a permanent redirect. Until then it sees no edit, and its visits are not counted.
const PERMANENT_SECONDS: i64 = 60;
const FALLBACK_VARIANT: &str = "fallback";

#[derive(Debug)]
pub struct Target {
    pub id: Id,
    pub url: Destination,
    status: RedirectStatus,
    forward_query: bool,
    pub forward_path: bool,
    /// Empty in the default workspace.
    counted_under: SmolStr,
    /// Here and not in `conditional`, so that a site whose every link tracks conversions fits the cache as well.
    token_key: Option<TokenKey>,
    /// Only if some visit may be answered differently from another.
    conditional: Option<Box<Link>>,
}

/// Why a link leads nowhere.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Closed {
    NotYet,
    Expired,
    Spent,
    /// Disabled or deleted, which a visitor has no need to tell apart.
    Withdrawn,
}

/// Where one visit goes.
#[derive(Debug, PartialEq, Eq)]
pub struct Choice<'a> {
    pub destination: &'a Destination,
    /// The rule's name, or `fallback`. Empty for the link's own URL.
    pub variant: &'a str,
    pub status: RedirectStatus,
    /// For how many seconds the browser may keep the answer.
    pub max_age: Option<u32>,
    forward_query: bool,
    forward_path: bool,
    template: Option<&'a Template>,
}

impl From<Link> for Target {
    fn from(link: Link) -> Self {
        let Link { id, redirect_status: status, forward_query, forward_path, .. } = link;
        let counted_under = match link.workspace.is_default() {
            true => SmolStr::default(),
            false => link.workspace.part_of(&link.domain).as_stored().into(),
        };
        let token_key = link.token_key.filter(|_| link.track_conversions);
        let is_plain = !(link.deleted || link.disabled)
            && link.starts_at.or(link.expires_at).is_none()
            && link.max_clicks.is_none()
            && link.fallback_url.is_none()
            && link.password_hash.is_none()
            && link.rules.is_empty()
            && !link.confirm
            && link.template.is_none()
            && link.preview.is_empty();
        let (url, conditional) = if is_plain {
            (link.url, None)
        } else {
            (link.url.clone(), Some(Box::new(Link { title: None, note: None, tags: Vec::new(), ..link })))
        };
        Self { id, url, status, forward_query, forward_path, counted_under, token_key, conditional }
    }
}

impl Target {
    /// What its clicks name in place of their domain: see [`Workspace::part_of`](crate::Workspace::part_of).
    #[inline]
    pub fn counted_under(&self) -> Option<&str> {
        Some(self.counted_under.as_str()).filter(|part| !part.is_empty())
    }

    pub fn max_clicks(&self) -> Option<u64> {
        self.conditional.as_ref()?.max_clicks
    }

    pub fn password_hash(&self) -> Option<&str> {
        self.conditional.as_ref()?.password_hash.as_deref()
    }

    /// Only while the link tracks conversions.
    #[inline]
    pub fn token_key(&self) -> Option<&TokenKey> {
        self.token_key.as_ref()
    }

    /// Whether a visitor must press a button first.
    pub fn confirms(&self) -> bool {
        self.conditional.as_ref().is_some_and(|link| link.confirm)
    }

    /// Whether a visitor must get past a password, a click limit or a button.
    #[inline]
    pub fn is_guarded(&self) -> bool {
        let guards = |link: &Link| link.max_clicks.is_some() || link.password_hash.is_some() || link.confirm;
        self.conditional.as_deref().is_some_and(guards)
    }

    #[inline]
    pub fn preview(&self) -> Option<&Preview> {
        Some(&self.conditional.as_ref()?.preview).filter(|preview| !preview.is_empty())
    }

    fn template(&self) -> Option<&Template> {
        self.conditional.as_ref()?.template.as_ref()
    }

    /// Whether it answers a visit that has `rest` after the code's slash.
    pub fn takes(&self, rest: &str) -> bool {
        self.template().map_or(self.forward_path, |_| rest.len() <= template::MAX_PATH_BYTES)
    }

    /// `spent` says that the click limit is known to be used up.
    pub fn closed(&self, now: UnixMillis, spent: bool) -> Option<Closed> {
        let link = self.conditional.as_ref()?;
        match link.state(now, if spent { u64::MAX } else { 0 }) {
            _ if link.deleted => Some(Closed::Withdrawn),
            State::Active => None,
            State::Scheduled => Some(Closed::NotYet),
            State::Expired => Some(Closed::Expired),
            State::Spent => Some(Closed::Spent),
            State::Disabled => Some(Closed::Withdrawn),
        }
    }

    /// Where the link leads while it is closed. That can change back, so it is never permanent.
    pub fn fallback(&self) -> Option<Choice<'_>> {
        let link = self.conditional.as_ref().filter(|link| !link.deleted)?;
        Some(Choice {
            destination: link.fallback_url.as_ref()?,
            variant: FALLBACK_VARIANT,
            status: RedirectStatus::default(),
            max_age: None,
            forward_query: self.forward_query,
            forward_path: false,
            template: None,
        })
    }

    /// [`Target::choose_for`] a visitor whose browser is unknown.
    pub fn choose<'v>(&self, now: UnixMillis, visitor: impl FnOnce() -> Visitor<'v>) -> Choice<'_> {
        self.choose_for(now, || (visitor(), None))
    }

    /// Where the link leads while it is open. `visitor` also names their browser, and is called only if there are rules.
    pub fn choose_for<'v>(
        &self,
        now: UnixMillis,
        visitor: impl FnOnce() -> (Visitor<'v>, Option<&'v str>),
    ) -> Choice<'_> {
        let with_rules = self.conditional.as_ref().filter(|link| !link.rules.is_empty());
        self.by(with_rules.and_then(|link| rules::first_fitting(self.id, &link.rules, &visitor(), now)), now)
    }

    /// Every choice of the open link, that of no rule first.
    pub fn choices(&self, now: UnixMillis) -> impl Iterator<Item = Choice<'_>> {
        let rules = self.conditional.iter().flat_map(|link| &link.rules).map(Some);
        [None].into_iter().chain(rules).map(move |rule| self.by(rule, now))
    }

    #[inline]
    fn by<'a>(&'a self, rule: Option<&'a Rule>, now: UnixMillis) -> Choice<'a> {
        Choice {
            template: self.template().filter(|_| rule.is_none()),
            destination: rule.map_or(&self.url, |rule| &rule.url),
            variant: rule.map_or("", |rule| &rule.name),
            status: self.status,
            max_age: self.max_age(now),
            forward_query: self.forward_query,
            forward_path: self.forward_path,
        }
    }

    fn max_age(&self, now: UnixMillis) -> Option<u32> {
        if !self.status.is_permanent() || self.is_guarded() || self.token_key().is_some() {
            return None;
        }
        let end = self.conditional.as_ref().and_then(|link| link.expires_at);
        let left = end.map_or(i64::MAX, |end| (end.0 - now.0) / 1000);
        Some(left.clamp(0, PERMANENT_SECONDS) as u32)
    }

    /// Whether the owner chose 307 or 308, which pass a request's method and body on.
    pub fn keeps_method(&self) -> bool {
        matches!(self.status.get(), 307 | 308)
    }

    /// Everywhere that the open link can lead, its own URL first.
    pub fn open_destinations(&self) -> impl Iterator<Item = &Destination> {
        let rules = self.conditional.iter().flat_map(|link| &link.rules);
        std::iter::once(&self.url).chain(rules.map(|rule| &rule.url))
    }

    /// The fallback and the template too.
    pub fn destinations(&self) -> impl Iterator<Item = &Destination> {
        let fallback = self.conditional.iter().flat_map(|link| &link.fallback_url);
        self.open_destinations().chain(fallback).chain(self.template().map(Template::unfilled))
    }

    /// Roughly, for a cache that is bounded by bytes.
    pub fn heap_bytes(&self) -> usize {
        // The JSON holds every string once, and its punctuation stands in for the allocations.
        let whole = |link: &Link| {
            size_of::<Link>()
                + size_of_val(&*link.rules)
                + serde_json::to_vec(link).map_or(0, |json| json.len())
        };
        self.url.as_str().len() + self.conditional.as_deref().map_or(0, whole)
    }
}

impl<'a> Choice<'a> {
    /// `path` and `query` are the visitor's, and are passed on as far as the link allows.
    pub fn location(&self, path: &str, query: &str) -> Cow<'a, str> {
        let query = if self.forward_query { query } else { "" };
        match self.filled(path) {
            Some(filled) => location::compose(&filled, "", query).into_owned().into(),
            None => location::compose(self.destination, if self.forward_path { path } else { "" }, query),
        }
    }

    /// The template with the visitor's `path` in it, if that is where they go.
    #[inline]
    pub fn filled(&self, path: &str) -> Option<Destination> {
        self.template?.fill(path)
    }
}
