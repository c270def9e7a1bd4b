//! Lists with page numbers, totals and any order. Firn's indexes give only the newest first, so the rest is worked out.

use std::cmp::Reverse;
use std::ops::Range;
use std::time::Duration;

use firn_access::Actor;
use firn_core::Link;
use moka::sync::Cache;

use super::{Clicks, Compatible};
use crate::error::Invalid;
use crate::links::{LinkError, LinkFilter};

/// The most links that are sorted, or given on one page.
const MAX_HELD: usize = 20_000;
const LINKS_A_READ: usize = 1000;

/// Counting reads every link, so a total above [`MAX_HELD`] is used again for a minute.
pub(super) struct Totals(Cache<String, usize>);

impl Default for Totals {
    fn default() -> Self {
        Self(Cache::builder().max_capacity(1000).time_to_live(Duration::from_secs(60)).build())
    }
}

#[derive(Default)]
pub(crate) struct Selection<'a> {
    pub filter: LinkFilter,
    /// What no index can decide, from a link and how much of its click limit is gone. Its text tells it from others.
    pub condition: Option<(String, Condition<'a>)>,
}

type Condition<'a> = &'a dyn Fn(&Link, u64) -> bool;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Order {
    pub by: SortKey,
    pub descending: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SortKey {
    Created,
    Code,
    Url,
    Title,
    People,
    PeopleAndBots,
    Chance,
}

pub(crate) struct Counted {
    pub link: Link,
    pub clicks: Clicks,
}

impl Order {
    pub const NEWEST: Self = Self { by: SortKey::Created, descending: true };
}

impl Compatible {
    /// The links at `places` in that order, and how many there are in all.
    pub async fn list(
        &self,
        actor: &Actor,
        selection: &Selection<'_>,
        order: Order,
        places: Range<usize>,
    ) -> Result<(Vec<Counted>, usize), LinkError> {
        if order == Order::NEWEST || places.is_empty() {
            let (links, total) = self.newest(actor, selection, places, "itemsPerPage").await?;
            return Ok((self.with_clicks(links).await?, total));
        }
        let (links, total) = self.newest(actor, selection, 0..usize::MAX, "orderBy").await?;
        let needs_clicks = matches!(order.by, SortKey::People | SortKey::PeopleAndBots);
        let uncounted = |link| Counted { link, clicks: Clicks::default() };
        let mut all = if needs_clicks {
            self.with_clicks(links).await?
        } else {
            links.into_iter().map(uncounted).collect()
        };
        let key = |Counted { link, clicks }: &Counted| match order.by {
            SortKey::Created => (link.created_at.0.unsigned_abs(), String::new()),
            SortKey::Code => (0, link.shown_code().folded()),
            SortKey::Url => (0, link.url.as_str().into()),
            SortKey::Title => (0, link.title.as_deref().unwrap_or_default().to_lowercase()),
            SortKey::People => (clicks.people, String::new()),
            SortKey::PeopleAndBots => (clicks.people + clicks.bots, String::new()),
            SortKey::Chance => (rand::random(), String::new()),
        };
        if order.descending {
            all.sort_by_cached_key(|one| Reverse(key(one)));
        } else {
            all.reverse();
            all.sort_by_cached_key(key);
        }
        let page = all.into_iter().skip(places.start).take(places.len());
        Ok((self.with_clicks(page.map(|one| one.link).collect()).await?, total))
    }

    pub async fn count(&self, actor: &Actor, filter: LinkFilter) -> Result<usize, LinkError> {
        Ok(self.newest(actor, &Selection { filter, condition: None }, 0..0, "").await?.1)
    }

    /// If `places` would hold too many, the refusal blames `field`.
    async fn newest(
        &self,
        actor: &Actor,
        Selection { filter, condition }: &Selection<'_>,
        places: Range<usize>,
        field: &str,
    ) -> Result<(Vec<Link>, usize), LinkError> {
        let name = format!(
            "{} {} {filter:?} {:?}",
            actor.id(),
            actor.workspace(),
            condition.as_ref().map(|(text, _)| text)
        );
        let known = self.totals.0.get(&name);
        let (mut held, mut total, mut cursor) = (Vec::new(), 0, None);
        loop {
            let page = self.operations.links.list(actor, filter, cursor, LINKS_A_READ).await?;
            for (link, used) in page.links {
                if condition.as_ref().is_none_or(|(_, holds)| holds(&link, used)) {
                    held.extend(places.contains(&total).then_some(link));
                    total += 1;
                }
            }
            if held.len() > MAX_HELD {
                let cause = format!(
                    "Firn sorts or lists at most {MAX_HELD} links at once; ask for the newest, by pages, or narrow the list"
                );
                return Err(Invalid::new(field, cause).into());
            }
            cursor = page.next;
            match known {
                _ if cursor.is_none() => break,
                Some(known) if total >= places.end => return Ok((held, known)),
                _ => {}
            }
        }
        if total > MAX_HELD {
            self.totals.0.insert(name, total);
        }
        Ok((held, total))
    }
}
