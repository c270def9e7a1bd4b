//! Which links carry a tag, for its report, without reading each of them.
//!
//! Before a write changes a link's tags, their rows are marked as not settled. After it they are settled or deleted.
//! Timestamps follow the link's versions, so a late or losing write never undoes a later one.

use firn_core::{Domain, Id, Link};
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::{AT_ONCE, CqlLinks};
use crate::{Result, document};

const PARTS: i32 = 16;
/// Links that are made within a second or so share a part, and with it a batch.
const ID_LOW_BITS: u32 = 32;

/// The tags that a write adds to a link, and those that it takes off.
pub(super) struct TagChange<'a> {
    link: &'a Link,
    /// The version that the write makes.
    version: i64,
    added: Vec<String>,
    removed: Vec<String>,
}

impl<'a> TagChange<'a> {
    pub fn creating(link: &'a Link) -> Self {
        Self { link, version: link.version.into(), added: link.indexed_tags().collect(), removed: Vec::new() }
    }

    pub fn replacing(old: &'a Link, new: &'a Link) -> Self {
        let only_in = |a: &Link, b: &Link| {
            a.indexed_tags().filter(|tag| b.indexed_tags().all(|kept| kept != *tag)).collect()
        };
        Self { link: new, version: new.version.into(), added: only_in(new, old), removed: only_in(old, new) }
    }

    pub fn purging(link: &'a Link) -> Self {
        Self {
            link,
            version: i64::from(link.version) + 1,
            added: Vec::new(),
            removed: link.indexed_tags().collect(),
        }
    }
}

impl CqlLinks {
    pub(super) async fn unsettle_tags(&self, change: &TagChange<'_>) -> Result<()> {
        let tags = change.added.iter().chain(&change.removed);
        try_join_all(tags.map(|tag| self.put_tag(tag, change, false)).collect::<Vec<_>>()).await.map(drop)
    }

    /// For a write that was applied. If this fails, reports read the link instead.
    pub(super) async fn settle_tags(&self, change: &TagChange<'_>) -> Result<()> {
        let (delete, id) = (
            "DELETE FROM tag_links USING TIMESTAMP ? WHERE tag = ? AND part = ? AND id = ?",
            change.link.id.signed(),
        );
        for tag in &change.removed {
            self.cql.write("DELETE tag_links", delete, (2 * change.version, tag, part_of(id), id)).await?;
        }
        // An older program would take a tag off without unsettling its row.
        if change.added.is_empty() || !self.has_whole_indexes().await? {
            return Ok(());
        }
        self.settle_added_tags(change).await
    }

    pub(super) async fn settle_added_tags(&self, change: &TagChange<'_>) -> Result<()> {
        let writes: Vec<_> = change.added.iter().map(|tag| self.put_tag(tag, change, true)).collect();
        try_join_all(writes).await.map(drop)
    }

    async fn put_tag(
        &self,
        tag: &str,
        TagChange { link, version, .. }: &TagChange<'_>,
        settled: bool,
    ) -> Result<()> {
        let insert = "INSERT INTO tag_links (tag, part, id, domain, code, settled) VALUES (?, ?, ?, ?, ?, ?) \
                      USING TIMESTAMP ?";
        let (id, time) = (link.id.signed(), 2 * version - i64::from(!settled));
        let (domain, code) = (link.domain.as_stored().to_owned(), link.code.as_str().to_owned());
        let values = (tag.to_owned(), part_of(id), id, domain, code, settled, time);
        self.cql.write_batched("INSERT tag_links", insert, (tag, part_of(id)), values).await
    }

    /// With the tombstones. `tag` is as the indexes hold it.
    pub(super) async fn links_of_tag(&self, tag: &str) -> Result<Vec<(Id, Domain)>> {
        let select = "SELECT id, domain, code, settled FROM tag_links WHERE tag = ? AND part = ?";
        let reads = (0..PARTS).map(|part| {
            self.cql.rows::<(i64, String, String, bool)>("SELECT tag_links", select, (tag, part))
        });
        let (settled, unsure): (Vec<_>, Vec<_>) =
            try_join_all(reads).await?.into_iter().flatten().partition(|&(.., settled)| settled);
        let reads: Vec<_> =
            unsure.iter().map(|(id, domain, code, _)| self.text_pointed_at(*id, domain, code)).collect();
        let texts: Vec<_> = stream::iter(reads).buffer_unordered(AT_ONCE).try_collect().await?;
        let checked = texts.iter().flatten().filter_map(|text| document::decode_or_skip::<Link>(text));
        let checked = checked
            .filter(|link| link.indexed_tags().any(|its| its == tag))
            .map(|link| (link.id, link.domain));
        let settled =
            settled.iter().map(|(id, domain, ..)| (Id::from_bits(*id as u64), Domain::from_stored(domain)));
        Ok(settled.chain(checked).collect())
    }
}

fn part_of(id: i64) -> i32 {
    ((id >> ID_LOW_BITS) as i32).rem_euclid(PARTS)
}
