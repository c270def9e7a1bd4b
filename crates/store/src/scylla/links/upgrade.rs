//! Programs of schema version 1 keep no index of words, destinations or tags. Until the upgrade is finished, these
//! are written and not read. Finishing it fills them.

use std::sync::atomic::Ordering::Relaxed;

use firn_core::Link;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::tags::TagChange;
use super::{AT_ONCE, CqlLinks};
use crate::Result;
use crate::links::{LinkQuery, LinkStore, Within};
use crate::scylla::schema::has_older_writers;

impl CqlLinks {
    pub(super) async fn has_whole_indexes(&self) -> Result<bool> {
        if !self.is_upgraded.load(Relaxed) && !has_older_writers(&self.cql).await? {
            self.is_upgraded.store(true, Relaxed);
        }
        Ok(self.is_upgraded.load(Relaxed))
    }

    /// It reads every link, and can be repeated.
    pub(in crate::scylla) async fn index_old_links(&self) -> Result<()> {
        let query = LinkQuery { with_deleted: true, limit: 2000, ..LinkQuery::default() };
        let mut pages = std::pin::pin!(<dyn LinkStore>::pages(self, Within::default(), query));
        while let Some(links) = pages.try_next().await? {
            let writes: Vec<_> = links.iter().map(|link| self.index_old_link(link)).collect();
            stream::iter(writes).buffer_unordered(AT_ONCE).try_collect::<()>().await?;
        }
        self.index.finish_flushing().await
    }

    async fn index_old_link(&self, link: &Link) -> Result<()> {
        self.settle_added_tags(&TagChange::creating(link)).await?;
        match link.deleted {
            // The first release took a tombstone out of its tags' lists, and had no list of tombstones.
            true => self.lists.enter(link, false).await,
            false => tokio::try_join!(self.enter_url(link), self.index.add(link)).map(drop),
        }
    }
}
