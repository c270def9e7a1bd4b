//! Fills a store from a backup that was read to its end first. Every write can be repeated, so a restore that was
//! interrupted is finished by running it again.

use std::io::{Read, Seek};

use firn_core::{Link, UnixMillis};
use serde::{Deserialize, Serialize};

use super::format::{Part, Reader, SavedLink};
use super::{BackupError, Contents};
use crate::Store;
use crate::links::{Claim, LinkQuery};
use crate::registry::Record;
use crate::workers::{IdState, restore_id_state};

const BATCH: usize = 2000;

/// Holding one proves that the file is whole.
pub struct Verified<R> {
    file: R,
    contents: Contents,
    ids: IdState,
}

/// In the store for as long as a restore is unfinished. It lets that backup alone be restored over its own links.
#[derive(Serialize, Deserialize)]
struct Restoring(Contents);

const RESTORING: &str = "restoring";

impl Record for Restoring {
    const KIND: &'static str = "backup";
    fn name(&self) -> String {
        RESTORING.into()
    }
}

impl<R: Read + Seek> Verified<R> {
    pub fn read(mut file: R) -> Result<Self, BackupError> {
        let (mut reader, mut ids) = (Reader::begin(&mut file)?, None);
        while let Some(part) = reader.next()? {
            if let Part::Ids(state) = part {
                ids = Some(state);
            }
        }
        let contents = reader.contents;
        Ok(Self { file, contents, ids: ids.ok_or(BackupError::Damaged("it has no ID state".into()))? })
    }

    pub fn contents(&self) -> Contents {
        self.contents
    }

    /// Reading the file blocks the caller's thread.
    pub async fn restore(mut self, store: &Store, now: UnixMillis) -> Result<(), BackupError> {
        let unfinished = store.registry.get::<Restoring>(RESTORING).await?;
        if unfinished.is_none_or(|stored| stored.record.0 != self.contents) {
            require_no_links(store).await?;
        }
        // First, so that however far this gets, no restored ID is minted again.
        restore_id_state(store, &self.ids, now).await??;
        store.registry.set(&Restoring(self.contents)).await?;
        let (mut reader, mut links) = (Reader::begin(&mut self.file)?, Vec::new());
        while let Some(part) = reader.next()? {
            if links.len() == BATCH || !matches!(part, Part::Link(_)) {
                insert(store, std::mem::take(&mut links)).await?;
            }
            match part {
                Part::Link(saved) => links.push(prepare(store, *saved).await?),
                Part::Domain(domain) => store.registry.set(&domain).await?,
                Part::Key(key) => store.registry.set(&key).await?,
                Part::BlockedHost(host) => store.registry.set(&host).await?,
                Part::Tag(tag) => store.registry.set(&tag).await?,
                Part::Statistics(chunk) => store.clicks.restore(chunk).await?,
                Part::Ids(_) | Part::End(_) => {}
            }
        }
        insert(store, links).await?;
        Ok(store.registry.remove::<Restoring>(RESTORING).await.map(drop)?)
    }
}

async fn require_no_links(store: &Store) -> Result<(), BackupError> {
    let mut query = LinkQuery { with_deleted: true, limit: 1, ..LinkQuery::default() };
    loop {
        let page = store.links.list(&query).await?;
        if !page.links.is_empty() {
            return Err(BackupError::NotEmpty);
        }
        let Some(cursor) = page.next else { return Ok(()) };
        query.cursor = Some(cursor);
    }
}

/// Before the link is there to be visited, so that a spent one is never open.
async fn prepare(store: &Store, SavedLink { link, used, history }: SavedLink) -> Result<Link, BackupError> {
    if used > 0 {
        store.usage.take(link.id, used, used).await?;
    }
    if !history.is_empty() {
        store.links.put_history(link.id, &history).await?;
    }
    Ok(link)
}

async fn insert(store: &Store, mut links: Vec<Link>) -> Result<(), BackupError> {
    if links.is_empty() {
        return Ok(());
    }
    // They were saved newest first, and links of one millisecond are listed in the order of their insertion.
    links.reverse();
    match store.links.insert_all(&links).await?.into_iter().find(|claim| *claim != Claim::Won) {
        Some(Claim::Taken(holder)) => Err(BackupError::CodeTaken(holder.code.to_string())),
        _ => Ok(()),
    }
}
