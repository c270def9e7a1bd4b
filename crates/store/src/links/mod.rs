//! Links. Every write is conditional, so an acknowledged link is never overwritten unseen.

mod history;
mod query;
mod sheet_rows;

use async_trait::async_trait;
use firn_core::{Code, Domain, Id, Link, LinkKey, Workspace};
use futures_util::future::join_all;
use futures_util::{Stream, stream};

pub use history::{Action, Event, FieldChange};
pub use query::{Cursor, LinkPage, LinkQuery, Only, Search, Within};
pub(crate) use query::{beginnings, words};
pub use sheet_rows::SheetRow;

use crate::document::{Document, Readable};
use crate::{Result, Swap};

#[async_trait]
pub trait LinkStore: Send + Sync {
    /// A tombstone too.
    async fn get(&self, key: &LinkKey) -> Result<Option<Link>>;

    /// [`LinkStore::get`] for a caller that is about to write: it has every acknowledged edit of any region.
    async fn get_current(&self, key: &LinkKey) -> Result<Option<Link>> {
        self.get(key).await
    }

    /// [`LinkStore::get_current`] for a caller that only looks. A region that is cut off answers with its own copy.
    async fn get_latest(&self, key: &LinkKey) -> Result<Option<Link>> {
        self.get(key).await
    }

    /// [`LinkStore::get`] without asking other regions, so it may miss a link that was just made in one.
    async fn get_nearby(&self, key: &LinkKey) -> Result<Option<Link>> {
        self.get(key).await
    }

    /// A tombstone too.
    async fn get_by_id(&self, id: Id) -> Result<Option<Link>>;

    /// [`LinkStore::get_by_id`] for many, in no order and without those that cannot be read.
    async fn get_by_ids(&self, ids: &[Id]) -> Result<Vec<Link>> {
        let mut links = Vec::new();
        for ids in ids.chunks(32) {
            for found in join_all(ids.iter().map(|&id| self.get_by_id(id)).collect::<Vec<_>>()).await {
                match found {
                    Err(crate::StoreError::Corrupt(_)) => {}
                    found => links.extend(found?),
                }
            }
        }
        Ok(links)
    }

    /// The links with a chosen code that equals `code` in any letter case, tombstones included. At most two, which
    /// is enough to tell that no single one fits.
    async fn chosen_like(&self, domain: &Domain, code: &Code) -> Result<Vec<Link>>;

    /// Stores each link whose key is free, in order. Repeating an insert wins again, as the row has the link's ID.
    /// After an error, any of them may have been stored.
    async fn insert_all(&self, links: &[Link]) -> Result<Vec<Claim>>;

    async fn insert(&self, link: &Link) -> Result<Claim> {
        let claim = self.insert_all(std::slice::from_ref(link)).await?.pop();
        claim.ok_or_else(|| crate::StoreError::Unknown("the insert had no outcome".into()))
    }

    /// Writes `new` if the stored link still has the ID and version of `old`. What the stored link holds beyond this
    /// version's fields is kept.
    async fn replace(&self, old: &Link, new: &Link, event: &Event) -> Result<Swap>;

    /// Removes the link and its history if it still has this ID and version, which frees its code.
    async fn purge(&self, link: &Link) -> Result<Swap>;

    /// Tells a link that is gone from one that was never stored. Only meaningful for an ID that no link has.
    async fn was_purged(&self, id: Id) -> Result<bool>;

    /// [`LinkStore::list_within`] the default workspace.
    async fn list(&self, query: &LinkQuery) -> Result<LinkPage>;

    /// Newest first, without those that cannot be read. A page can be short, or empty, and still have a cursor.
    async fn list_within(&self, within: &Within, query: &LinkQuery) -> Result<LinkPage> {
        let mut page = self.list(query).await?;
        page.links.retain(|link| within.admits(link));
        Ok(page)
    }

    /// The default workspace's links that carry `tag` now, tombstones aside, in no order.
    async fn tagged(&self, tag: &str) -> Result<Vec<(Id, Domain)>>;

    /// [`LinkStore::tagged`] for any workspace, with the tombstones that carried `tag` when they were deleted.
    async fn tagged_with_deleted(&self, workspace: &Workspace, tag: &str) -> Result<Vec<(Id, Domain)>> {
        if workspace.is_default() { self.tagged(tag).await } else { Ok(Vec::new()) }
    }

    /// [`LinkStore::tags_within`] the default workspace.
    async fn tags(&self, domains: Option<&[Domain]>, after: &str, limit: usize) -> Result<Vec<String>>;

    /// The tags that some link carries, in order, from the first one beyond `after`.
    async fn tags_within(
        &self,
        workspace: &Workspace,
        domains: Option<&[Domain]>,
        after: &str,
        limit: usize,
    ) -> Result<Vec<String>> {
        if workspace.is_default() { self.tags(domains, after, limit).await } else { Ok(Vec::new()) }
    }

    /// The changes to a link below version `before`, newest first.
    async fn history(&self, id: Id, before: u32, limit: usize) -> Result<Vec<Event>>;

    /// For a restore: writes the history of a link that was stored whole. It can be repeated.
    async fn put_history(&self, id: Id, events: &[Event]) -> Result<()>;

    /// What was last reserved under `name`, unless it has lapsed.
    async fn reservation(&self, name: &str) -> Result<Option<Reservation>>;

    /// Reserves `name` for a day if it is free, or still holds the link `replacing`. Answers with the holder.
    async fn reserve(&self, name: &str, replacing: Option<Id>, wanted: &Reservation) -> Result<Reservation>;

    /// For a backup: every link of every workspace as it is stored, tombstones too, newest first.
    async fn list_stored(
        &self,
        cursor: Option<Cursor>,
        limit: usize,
    ) -> Result<(Vec<String>, Option<Cursor>)> {
        let page =
            self.list(&LinkQuery { with_deleted: true, cursor, limit, ..LinkQuery::default() }).await?;
        Ok((page.links.iter().map(serde_json::to_string).collect::<Result<_, _>>()?, page.next))
    }

    /// For a backup: [`LinkStore::history`] as it is stored.
    async fn history_stored(&self, id: Id, before: u32, limit: usize) -> Result<Vec<String>> {
        Ok(self
            .history(id, before, limit)
            .await?
            .iter()
            .map(serde_json::to_string)
            .collect::<Result<_, _>>()?)
    }

    /// For a restore: [`LinkStore::insert_all`], with the texts that were saved.
    async fn insert_stored(&self, links: Vec<Document<Link>>) -> Result<Vec<Claim>> {
        self.insert_all(&links.into_iter().map(Document::into_value).collect::<Vec<_>>()).await
    }

    /// For a restore: [`LinkStore::put_history`], with the texts that were saved.
    async fn put_history_stored(&self, id: Id, events: Vec<Document<Event>>) -> Result<()> {
        self.put_history(id, &events.into_iter().map(Document::into_value).collect::<Vec<_>>()).await
    }
}

impl dyn LinkStore {
    /// [`LinkStore::get`] by any of a link's codes.
    pub async fn find(&self, key: &LinkKey) -> Result<Option<Link>> {
        self.follow(self.get(key).await?).await
    }

    /// The link that `row` is an alias of, or else `row`.
    pub async fn follow(&self, row: Option<Link>) -> Result<Option<Link>> {
        let Some(key) = row.as_ref().and_then(aliased_key) else { return Ok(row) };
        Ok(through_alias(row, self.get_latest(&key).await?))
    }

    /// [`LinkStore::get_current`] by any of a link's codes.
    pub async fn find_current(&self, key: &LinkKey) -> Result<Option<Link>> {
        let row = self.get_current(key).await?;
        let Some(key) = row.as_ref().and_then(aliased_key) else { return Ok(row) };
        Ok(through_alias(row, self.get_current(&key).await?))
    }

    /// [`LinkStore::chosen_like`] by any of a link's codes. A link comes once, however many of them fit.
    pub async fn find_like(&self, domain: &Domain, code: &Code) -> Result<Vec<Link>> {
        let mut links = Vec::new();
        for row in self.chosen_like(domain, code).await? {
            links.extend(self.follow(Some(row)).await?);
        }
        links.dedup_by_key(|link| link.id);
        Ok(links)
    }

    /// Every link that `query` finds, a page at a time.
    pub fn pages(&self, within: Within, query: LinkQuery) -> impl Stream<Item = Result<Vec<Link>>> + Send {
        stream::try_unfold(Some((within, query)), move |state| async move {
            let Some((within, query)) = state else { return Ok(None) };
            let LinkPage { links, next } = self.list_within(&within, &query).await?;
            Ok(Some((links, next.map(|cursor| (within, LinkQuery { cursor: Some(cursor), ..query })))))
        })
    }
}

fn aliased_key(row: &Link) -> Option<LinkKey> {
    row.alias_of.as_ref().map(|(_, code)| row.key_with(code))
}

/// A row that its link does not list, or no longer lists, is a tombstone like any other.
fn through_alias(row: Option<Link>, link: Option<Link>) -> Option<Link> {
    let row = row?;
    let is_its = |link: &Link| row.alias_of.as_ref().is_some_and(|(id, _)| *id == link.id);
    Some(link.filter(|link| is_its(link) && link.aliases.contains(&row.code)).unwrap_or(row))
}

#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub enum Claim {
    Won,
    Taken(Box<Link>),
}

/// A link that is about to be inserted for an idempotency key or a reused URL. It is whole, so that any racer can
/// finish the job.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Reservation {
    /// A digest of the request, which tells a retry from another request under the same key.
    pub request: String,
    pub link: Link,
}

pub const RESERVATION_LIFETIME: std::time::Duration = std::time::Duration::from_secs(24 * 3600);

impl Claim {
    /// The outcome for `link`, given who holds its key.
    pub(crate) fn against(link: &Link, holder: Link) -> Self {
        if holder.id == link.id { Self::Won } else { Self::Taken(Box::new(holder)) }
    }
}

/// The key of the look-up by destination. It is stored, so it can never change.
pub(crate) fn url_hash(url: &firn_core::Destination) -> i64 {
    siphasher::sip::SipHasher13::new().hash(url.as_str().as_bytes()) as i64
}

pub(crate) fn documents<T: Readable + Clone>(values: &[T]) -> Result<Vec<Document<T>>> {
    values.iter().cloned().map(Document::of).collect()
}
