//! Links with their clicks, which are read straight from the store.

use std::cmp::Reverse;
use std::collections::HashMap;

use firn_access::Actor;
use firn_core::{Id, Link};
use firn_store::StoreError;
use firn_store::clicks::{Question, Subject};

use super::{LinkError, LinkFilter, Links};
use crate::error::Invalid;

const LINKS_A_READ: usize = 1000;
/// No index has the clicks, so each page reads all the links.
const MAX_SORTED: usize = 20_000;

#[derive(Clone, Copy, Default)]
pub(crate) struct Clicks {
    /// With those that were imported.
    pub people: u64,
    pub bots: u64,
}

/// A link's clicks, and its ID.
pub(crate) type Rank = (u64, Id);

impl Links {
    /// In the same order. Whoever has read these links may read their clicks.
    pub(crate) async fn clicks_of(&self, links: &[Link]) -> Result<Vec<Clicks>, StoreError> {
        let mut counts = HashMap::new();
        for some in links.chunks(LINKS_A_READ) {
            let question = Question::about(Subject::Links(some.iter().map(|link| link.id).collect()));
            let ranking = self.store.clicks.ranking(question, None, some.len()).await?;
            counts.extend(ranking.into_iter().map(|ranked| (ranked.link, (ranked.clicks, ranked.bots))));
        }
        let clicks = |link: &Link| {
            let (people, bots) = counts.get(&link.id).copied().unwrap_or_default();
            Clicks { people: people + link.imported_clicks, bots }
        };
        Ok(links.iter().map(clicks).collect())
    }

    /// The most clicked first, from below the rank `after`. Each has how much of its click limit is gone.
    pub(crate) async fn list_by_clicks(
        &self,
        actor: &Actor,
        filter: &LinkFilter,
        after: Option<Rank>,
        limit: usize,
    ) -> Result<Vec<(Rank, Link, u64)>, LinkError> {
        let (mut best, mut seen, mut cursor) = (Vec::new(), 0, None);
        loop {
            let page = self.list(actor, filter, cursor, LINKS_A_READ).await?;
            let (links, used): (Vec<_>, Vec<_>) = page.links.into_iter().unzip();
            seen += links.len();
            if seen > MAX_SORTED {
                let cause = format!(
                    "Firn sorts at most {MAX_SORTED} links by clicks; narrow the list by a tag, a domain or a search, \
                     or see the top links in the statistics"
                );
                return Err(Invalid::new("sort", cause).into());
            }
            let clicks = self.clicks_of(&links).await?;
            let ranked = links
                .into_iter()
                .zip(used)
                .zip(clicks)
                .map(|((link, used), clicks)| ((clicks.people, link.id), link, used));
            best.extend(ranked.filter(|(rank, ..)| after.is_none_or(|after| *rank < after)));
            best.sort_by_key(|(rank, ..)| Reverse(*rank));
            best.truncate(limit);
            cursor = page.next;
            if cursor.is_none() {
                return Ok(best);
            }
        }
    }
}
