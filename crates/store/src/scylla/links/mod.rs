//! Links on CQL. The `links` row is the truth. Look-up tables are written before it and checked against it when they
//! are read, so a crash between the writes hides nothing.

mod history;
mod index;
mod lists;
mod lookups;
mod reservations;
mod search;
mod tags;
mod upgrade;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use firn_core::link::Origin;
use firn_core::{Code, Domain, Id, Link, LinkKey, Workspace};
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::Semaphore;

use self::tags::TagChange;
use super::Cql;
use crate::document::{self, Document};
use crate::links::{self, Claim, Cursor, Event, LinkPage, LinkQuery, LinkStore, Reservation, Within};
use crate::{Result, Swap};

/// How many links one call reads or writes at once.
const AT_ONCE: usize = 32;
/// More writes would not be done any sooner. They would only keep the threads from answering, and from refusing.
const WRITES_AT_ONCE: usize = 48;
/// A write that takes longer is waiting rather than working, and makes room for another.
const TURN_LASTS: Duration = Duration::from_secs(1);
/// How long a reader waits for other regions before it makes do with the local copy.
const MAJORITY_WITHIN: Duration = Duration::from_secs(3);

pub(super) struct CqlLinks {
    cql: Cql,
    lists: lists::Lists,
    index: index::Index,
    write_turns: Semaphore,
    /// Whether the upgrade from schema version 1 is known to be finished.
    is_upgraded: AtomicBool,
}

/// The link, and the event that made its version.
async fn row(cql: &Cql, domain: &str, code: &str) -> Result<Option<(Document<Link>, Option<String>)>> {
    let select = "SELECT link, event FROM links WHERE domain = ? AND code = ?";
    let row: Option<(String, Option<String>)> = cql.row("SELECT links", select, (domain, code)).await?;
    row.map(|(link, event)| Ok((Document::read(link)?, event))).transpose()
}

impl CqlLinks {
    pub(super) fn new(cql: Cql, is_upgraded: bool) -> Self {
        Self {
            lists: lists::Lists::new(cql.clone()),
            index: index::Index::new(&cql),
            cql,
            write_turns: Semaphore::new(WRITES_AT_ONCE),
            is_upgraded: is_upgraded.into(),
        }
    }

    /// The link that a look-up row points at, unless that row has been left behind.
    async fn pointed_at(&self, id: i64, domain: &str, code: &str) -> Result<Option<Link>> {
        self.text_pointed_at(id, domain, code).await?.map(|text| document::decode(&text)).transpose()
    }

    async fn text_pointed_at(&self, id: i64, domain: &str, code: &str) -> Result<Option<String>> {
        let select = "SELECT id, link FROM links WHERE domain = ? AND code = ?";
        let row: Option<(i64, String)> = self.cql.row("SELECT links", select, (domain, code)).await?;
        Ok(row.filter(|(holder, _)| *holder == id).map(|(_, text)| text))
    }

    async fn in_turn<T>(&self, write: impl Future<Output = T>) -> T {
        let (turn, mut write) = (self.write_turns.acquire().await, Box::pin(write));
        if let Ok(outcome) = tokio::time::timeout(TURN_LASTS, &mut write).await {
            return outcome;
        }
        drop(turn);
        write.await
    }

    async fn insert_one(&self, document: &Document<Link>) -> Result<Claim> {
        let (link, json) = (document.value(), document.text());
        let (domain, code) = (link.domain.as_stored(), link.code.as_str());
        // Nobody races for a generated code and it is hardly ever taken, so its first attempt goes without the read.
        let must_read = AtomicBool::new(link.origin != Origin::Generated);
        let attempt = || async {
            if must_read.swap(true, Ordering::Relaxed)
                && let Some((holder, _)) = row(&self.cql.majority(), domain, code).await?
            {
                return Ok(Some(Claim::against(link, holder.into_value())));
            }
            self.add_lookups(link).await?;
            let insert =
                "INSERT INTO links (domain, code, id, version, link) VALUES (?, ?, ?, ?, ?) IF NOT EXISTS";
            let values = (domain, code, link.id.signed(), i64::from(link.version), json);
            Ok(self.cql.write_if("INSERT links", insert, values).await?.then_some(Claim::Won))
        };
        let claim = self.in_turn(self.cql.until_decided((domain, code), attempt)).await?;
        if claim == Claim::Won {
            let _ = self.settle_tags(&TagChange::creating(link)).await;
        }
        Ok(claim)
    }
}

#[async_trait]
impl LinkStore for CqlLinks {
    async fn get(&self, key: &LinkKey) -> Result<Option<Link>> {
        let found = self.get_nearby(key).await?;
        if found.is_some() || !self.cql.site().has_several_regions() {
            return Ok(found);
        }
        // It may have been made elsewhere a moment ago, or while this region was cut off.
        self.get_current(key).await
    }

    async fn get_current(&self, key: &LinkKey) -> Result<Option<Link>> {
        let found = row(&self.cql.majority(), key.domain.as_stored(), key.code.as_str()).await?;
        Ok(found.map(|(link, _)| link.into_value()))
    }

    async fn get_latest(&self, key: &LinkKey) -> Result<Option<Link>> {
        if self.cql.site().has_several_regions()
            && let Ok(Ok(current)) = tokio::time::timeout(MAJORITY_WITHIN, self.get_current(key)).await
        {
            return Ok(current);
        }
        self.get(key).await
    }

    async fn get_nearby(&self, key: &LinkKey) -> Result<Option<Link>> {
        Ok(row(&self.cql, key.domain.as_stored(), key.code.as_str())
            .await?
            .map(|(link, _)| link.into_value()))
    }

    async fn get_by_id(&self, id: Id) -> Result<Option<Link>> {
        let (domain, code) = self.key_of(id).await?;
        self.pointed_at(id.signed(), &domain, &code).await
    }

    async fn chosen_like(&self, domain: &Domain, code: &Code) -> Result<Vec<Link>> {
        self.spellings(domain, code).await
    }

    async fn insert_all(&self, links: &[Link]) -> Result<Vec<Claim>> {
        self.insert_stored(links::documents(links)?).await
    }

    async fn insert_stored(&self, links: Vec<Document<Link>>) -> Result<Vec<Claim>> {
        // Inserts of one key take their turns in the order in which they start.
        let inserts: Vec<_> = links.iter().map(|link| self.insert_one(link)).collect();
        stream::iter(inserts).buffered(AT_ONCE).try_collect().await
    }

    async fn replace(&self, old: &Link, new: &Link, event: &Event) -> Result<Swap> {
        let (domain, code) = (old.domain.as_stored(), old.code.as_str());
        let event = serde_json::to_string(event)?;
        let attempt = || async {
            let Some((document, last_event)) = row(&self.cql.majority(), domain, code).await? else {
                return Ok(Some(Swap::Stale));
            };
            let stored = document.value();
            if (stored.id, stored.version) != (old.id, old.version) {
                return Ok(Some(Swap::done_if(stored == new && last_event.as_ref() == Some(&event))));
            }
            let json = document.edited(new)?;
            tokio::try_join!(self.enter(Some(old), new), self.file_event(old.id, old.version, last_event))?;
            let update = "UPDATE links SET version = ?, link = ?, event = ? WHERE domain = ? AND code = ? \
                          IF id = ? AND version = ?";
            let values = (
                i64::from(new.version),
                &json,
                &event,
                domain,
                code,
                old.id.signed(),
                i64::from(old.version),
            );
            Ok(self.cql.write_if("UPDATE links", update, values).await?.then_some(Swap::Done))
        };
        let swap = self.in_turn(self.cql.until_decided((domain, code), attempt)).await?;
        if swap == Swap::Done {
            let _ = self.leave(old, Some(new)).await;
        }
        Ok(swap)
    }

    async fn purge(&self, link: &Link) -> Result<Swap> {
        let (domain, code) = (link.domain.as_stored(), link.code.as_str());
        let attempt = || async {
            let stored =
                row(&self.cql.majority(), domain, code).await?.map(|(stored, _)| stored.into_value());
            match stored.filter(|stored| stored.id == link.id) {
                None => return Ok(Some(Swap::done_if(self.was_purged(link.id).await?))),
                Some(stored) if stored.version != link.version => return Ok(Some(Swap::Stale)),
                Some(_) => self.mark_purged(link.id).await?,
            }
            self.unsettle_tags(&TagChange::purging(link)).await?;
            let delete = "DELETE FROM links WHERE domain = ? AND code = ? IF id = ? AND version = ?";
            let values = (domain, code, link.id.signed(), i64::from(link.version));
            Ok(self.cql.write_if("DELETE links", delete, values).await?.then_some(Swap::Done))
        };
        let swap = self.in_turn(self.cql.until_decided((domain, code), attempt)).await?;
        if swap == Swap::Done {
            tokio::try_join!(self.remove_lookups(link), self.erase_history(link))?;
        }
        Ok(swap)
    }

    async fn was_purged(&self, id: Id) -> Result<bool> {
        self.is_marked_purged(id).await
    }

    async fn list(&self, query: &LinkQuery) -> Result<LinkPage> {
        self.page(&Within::default(), query).await
    }

    async fn list_within(&self, within: &Within, query: &LinkQuery) -> Result<LinkPage> {
        self.page(within, query).await
    }

    async fn list_stored(
        &self,
        cursor: Option<Cursor>,
        limit: usize,
    ) -> Result<(Vec<String>, Option<Cursor>)> {
        self.stored_page(cursor, limit).await
    }

    async fn tagged(&self, tag: &str) -> Result<Vec<(Id, Domain)>> {
        self.carriers(&Workspace::DEFAULT, tag, false).await
    }

    async fn tagged_with_deleted(&self, workspace: &Workspace, tag: &str) -> Result<Vec<(Id, Domain)>> {
        self.carriers(workspace, tag, true).await
    }

    async fn tags(&self, domains: Option<&[Domain]>, after: &str, limit: usize) -> Result<Vec<String>> {
        self.tags_in_use(&Workspace::DEFAULT, domains, after, limit).await
    }

    async fn tags_within(
        &self,
        workspace: &Workspace,
        domains: Option<&[Domain]>,
        after: &str,
        limit: usize,
    ) -> Result<Vec<String>> {
        self.tags_in_use(workspace, domains, after, limit).await
    }

    async fn history(&self, id: Id, before: u32, limit: usize) -> Result<Vec<Event>> {
        Ok(self
            .events(id, before, limit)
            .await?
            .iter()
            .filter_map(|text| document::decode_or_skip(text))
            .collect())
    }

    async fn history_stored(&self, id: Id, before: u32, limit: usize) -> Result<Vec<String>> {
        self.events(id, before, limit).await
    }

    async fn put_history(&self, id: Id, events: &[Event]) -> Result<()> {
        self.put_history_stored(id, links::documents(events)?).await
    }

    async fn put_history_stored(&self, id: Id, events: Vec<Document<Event>>) -> Result<()> {
        for event in events {
            self.file_event(id, event.value().version, Some(event.text().into())).await?;
        }
        Ok(())
    }

    async fn reservation(&self, name: &str) -> Result<Option<Reservation>> {
        reservations::get(&self.cql.majority(), name).await
    }

    async fn reserve(&self, name: &str, replacing: Option<Id>, wanted: &Reservation) -> Result<Reservation> {
        reservations::reserve(&self.cql.majority(), name, replacing, wanted).await
    }
}
