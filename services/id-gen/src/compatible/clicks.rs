//! Clicks, read straight from the store, and narrowed to the actor's as analytics narrows them.

use std::ops::Range;

use firn_access::{Action, Actor};
use firn_core::stats::{Block, Quarter};
use firn_core::{Id, Link, UnixMillis};
use firn_store::StoreError;
use firn_store::clicks::{Question, Subject};

use super::{Compatible, Counted};
use crate::error::{Invalid, domain_named};
use crate::links::{Clicks, LinkError};

/// Each page of a list reads them all, to count them exactly.
const MAX_LISTED: usize = 200_000;

#[derive(Clone, Copy)]
pub(crate) enum Whose<'a> {
    /// One that the actor has read.
    Link(&'a Link),
    Tag(&'a str),
    Domain(&'a str),
    All,
}

impl Compatible {
    /// The actor has read these links, and so may read their clicks.
    pub async fn with_clicks(&self, links: Vec<Link>) -> Result<Vec<Counted>, StoreError> {
        let clicks = self.operations.links.clicks_of(&links).await?;
        Ok(links.into_iter().zip(clicks).map(|(link, clicks)| Counted { link, clicks }).collect())
    }

    pub async fn counted(&self, link: Link) -> Result<Counted, StoreError> {
        Ok(self.with_clicks(vec![link]).await?.remove(0))
    }

    pub async fn total(&self, actor: &Actor, whose: Whose<'_>) -> Result<Clicks, LinkError> {
        let report =
            self.context.store.clicks.report(Question::about(self.subject(actor, whose).await?)).await?;
        Ok(Clicks { people: report.clicks + report.imported_clicks, bots: report.bots })
    }

    /// Requests for unknown codes.
    pub async fn misses(&self, actor: &Actor) -> Result<u64, StoreError> {
        let domains = self.context.directory.domains_for(actor, Action::ReadMisses);
        Ok(self.context.store.clicks.misses(Some(domains), Quarter::ALL).await?.clicks)
    }

    /// All that are kept from that time, newest first.
    pub async fn single_clicks(
        &self,
        actor: &Actor,
        whose: Whose<'_>,
        time: Range<Option<UnixMillis>>,
        with_bots: bool,
    ) -> Result<Block, LinkError> {
        let store = &self.context.store;
        let kept_from = firn_store::retention::shown_from(store).await?;
        let from = time.start.map_or(kept_from, |from| kept_from.max(Quarter::of(from)));
        let range = from..time.end.map_or(Quarter::ALL.end, Quarter::at_or_after).max(from);
        let question = Question { range, ..Question::about(self.subject(actor, whose).await?) };
        let (bots, before) = ((!with_bots).then_some(false), time.end.map(|end| (end, Id::from_bits(0), 0)));
        let mut block = store.clicks.singles(question, bots, before, MAX_LISTED + 1).await?;
        block.rows.retain(|row| Some(row.at) >= time.start);
        if block.rows.len() > MAX_LISTED {
            let cause = format!("Firn lists at most {MAX_LISTED} visits here; choose fewer days");
            return Err(Invalid::new("startDate", cause).into());
        }
        Ok(block)
    }

    async fn subject(&self, actor: &Actor, whose: Whose<'_>) -> Result<Subject, LinkError> {
        let directory = &self.context.directory;
        let all = || directory.domains_for(actor, Action::ReadReports);
        let (domains, tag) = match whose {
            Whose::Link(link) => return Ok(Subject::Links(vec![link.id])),
            Whose::Tag(tag) => (all(), Some(tag)),
            Whose::All => (all(), None),
            Whose::Domain(name) => {
                let named =
                    domain_named::<LinkError>(directory, (actor, Action::ReadReports), "domain", Some(name));
                (vec![named.await?], None)
            }
        };
        Ok(actor.clicks_on(&*self.context.store.links, domains, tag).await?)
    }
}
