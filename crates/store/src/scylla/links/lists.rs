//! The lists that a link is entered in: its workspace's, and within that its domain's, its owner's and each of its
//! tags'. Programs of schema version 1 also read a list for each destination.
//!
//! An entry is written and removed with the link's version as its timestamp. So a removal that arrives late cannot
//! undo what a newer version has entered again.

use std::collections::HashSet;

use firn_core::{Destination, Domain, Id, Link, Workspace};
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;

use crate::Result;
use crate::links::{Cursor, Only, url_hash};
use crate::scylla::Cql;

/// A minute here is 65.5 seconds, and a period 4,096 of them.
const MINUTE_BITS: u32 = 16;
const PERIOD_BITS: u32 = 12;
/// Below an ID's milliseconds, in every layout.
const ID_LOW_BITS: u32 = 22;
pub(super) const TAG_SHARDS: u32 = 32;
const MAX_REMEMBERED: usize = 20_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum List<'a> {
    /// The default workspace's also keeps the links that were made in it and have moved.
    Workspace(&'a Workspace),
    /// The links that were made in any other workspace. So no move takes a link past a backup that is reading.
    MadeElsewhere,
    Domain(&'a Workspace, &'a Domain),
    Owner(&'a Workspace, Id),
    Url(&'a Destination),
    Tag(&'a Workspace, &'a str),
    Only(&'a Workspace, Only),
}

impl<'a> List<'a> {
    fn of(link: &'a Link) -> Vec<Self> {
        let (workspace, first) = (&link.workspace, link.first_workspace());
        let for_backups = if first.is_default() { Self::Workspace(first) } else { Self::MadeElsewhere };
        let mut lists = vec![Self::Workspace(workspace), for_backups];
        lists.dedup();
        lists.extend(link.owner.map(|owner| Self::Owner(workspace, owner)));
        lists.extend(link.tags.iter().map(|tag| Self::Tag(workspace, tag)));
        let few = [Only::Deleted, Only::Dead].into_iter().filter(|only| only.admits(link));
        lists.extend(few.map(|only| Self::Only(workspace, only)));
        if !link.deleted {
            lists.extend([Self::Domain(workspace, &link.domain), Self::Url(&link.url)]);
        }
        lists
    }

    fn name(self) -> String {
        match self {
            Self::Workspace(workspace) if workspace.is_default() => "all".into(),
            Self::Workspace(workspace) => format!("workspace:{workspace}"),
            Self::MadeElsewhere => "elsewhere".into(),
            Self::Domain(workspace, domain) => format!("domain:{}", workspace.part_of(domain).as_stored()),
            Self::Owner(workspace, owner) => format!("owner:{workspace}/{owner}"),
            Self::Url(url) => format!("url:{:x}", url_hash(url)),
            Self::Tag(workspace, tag) => format!("tag:{}", workspace.index_tag(tag)),
            Self::Only(workspace, Only::Deleted) => format!("deleted:{workspace}"),
            Self::Only(workspace, Only::Dead) => format!("dead:{workspace}"),
        }
    }
}

/// Creation time, ID, domain and code.
pub(super) type Entry = (i64, i64, String, String);

pub(super) struct Lists {
    cql: Cql,
    /// The partitions of entries that this process knows to be reachable from their list.
    reachable: Mutex<HashSet<(String, i64, i64)>>,
}

impl Lists {
    pub(super) fn new(cql: Cql) -> Self {
        Self { cql, reachable: Mutex::default() }
    }

    pub(super) async fn enter(&self, link: &Link, for_older_programs: bool) -> Result<()> {
        let lists =
            List::of(link).into_iter().filter(|list| for_older_programs || !matches!(list, List::Url(_)));
        try_join_all(lists.map(|list| self.enter_in(list, link)).collect::<Vec<_>>()).await.map(drop)
    }

    async fn enter_in(&self, list: List<'_>, link: &Link) -> Result<()> {
        let (name, minute, minted) = partition(list, link);
        let insert = "INSERT INTO list_entries (list, minute, minted, created_at, id, domain, code) \
                      VALUES (?, ?, ?, ?, ?, ?, ?) USING TIMESTAMP ?";
        // The first release took a tombstone out of its tags' lists, with a removal that has the tombstone's version.
        let version = i64::from(link.version) + i64::from(link.deleted);
        let (domain, code) = (link.domain.as_stored().to_owned(), link.code.as_str().to_owned());
        let values =
            (name.clone(), minute, minted, link.created_at.0, link.id.signed(), domain, code, version);
        tokio::try_join!(
            self.cql.write_batched("INSERT list_entries", insert, (name, minute, minted), values),
            self.make_reachable(list, link)
        )
        .map(drop)
    }

    async fn make_reachable(&self, list: List<'_>, link: &Link) -> Result<()> {
        let partition = partition(list, link);
        if self.reachable.lock().contains(&partition) {
            return Ok(());
        }
        let (name, minute, minted) = &partition;
        let period = minute >> PERIOD_BITS;
        let insert = "INSERT INTO list_periods (list, period) VALUES (?, ?)";
        let update =
            "UPDATE list_minutes SET minted = minted + ? WHERE list = ? AND period = ? AND minute = ?";
        let name_tag = async {
            let List::Tag(workspace, tag) = list else { return Ok(()) };
            let tag = workspace.index_tag(tag);
            let shard = (crc32fast::hash(tag.as_bytes()) % TAG_SHARDS) as i32;
            self.cql
                .write("INSERT tag_names", "INSERT INTO tag_names (shard, tag) VALUES (?, ?)", (shard, tag))
                .await
        };
        tokio::try_join!(
            self.cql.write("INSERT list_periods", insert, (name, period)),
            self.cql.write("UPDATE list_minutes", update, (vec![*minted], name, period, minute)),
            name_tag,
        )?;
        let mut reachable = self.reachable.lock();
        if reachable.len() >= MAX_REMEMBERED {
            reachable.clear();
        }
        reachable.insert(partition);
        Ok(())
    }

    /// Takes `old` out of the lists that its next version, if it has one, is not in.
    pub(super) async fn leave(&self, old: &Link, next: Option<&Link>) -> Result<()> {
        let kept = next.map(List::of).unwrap_or_default();
        let delete = "DELETE FROM list_entries USING TIMESTAMP ? \
                      WHERE list = ? AND minute = ? AND minted = ? AND created_at = ? AND id = ?";
        let deletes = List::of(old).into_iter().filter(|list| !kept.contains(list)).map(|list| {
            let (name, minute, minted) = partition(list, old);
            let values =
                (i64::from(old.version) + 1, name, minute, minted, old.created_at.0, old.id.signed());
            self.cql.write("DELETE list_entries", delete, values)
        });
        try_join_all(deletes).await.map(drop)
    }

    /// Up to `wanted` entries below `before`, newest first, and where to go on from if there may be more.
    pub(super) async fn stretch(
        &self,
        list: List<'_>,
        before: Cursor,
        wanted: usize,
    ) -> Result<(Vec<Entry>, Option<Cursor>)> {
        let name = list.name();
        // One more, as the cursor's own minute may have nothing left.
        let minutes = self.minutes(&name, before.0 >> MINUTE_BITS, wanted + 1).await?;
        let mut entries = Vec::new();
        for group in doubling(&minutes) {
            let partitions =
                group.iter().flat_map(|(minute, minted)| minted.iter().map(move |minted| (*minute, *minted)));
            let select = "SELECT created_at, id, domain, code FROM list_entries \
                          WHERE list = ? AND minute = ? AND minted = ? AND (created_at, id) < (?, ?) LIMIT ?";
            let reads: Vec<_> = partitions
                .map(|(minute, minted)| {
                    let values = (&name, minute, minted, before.0, before.1, wanted as i32);
                    self.cql.rows::<Entry>("SELECT list_entries", select, values)
                })
                .collect();
            entries.extend(stream::iter(reads).buffer_unordered(super::AT_ONCE).try_concat().await?);
            if entries.len() >= wanted {
                break;
            }
        }
        entries.sort_unstable_by(|a, b| b.cmp(a));
        entries.truncate(wanted);
        let next = if entries.len() == wanted {
            entries.last().map(|entry| Cursor(entry.0, entry.1))
        } else {
            minutes.get(wanted).map(|(minute, _)| Cursor(minute << MINUTE_BITS, 0))
        };
        Ok((entries, next))
    }

    /// [`Lists::stretch`] over the links of every workspace.
    pub(super) async fn stretch_of_all(
        &self,
        before: Cursor,
        wanted: usize,
    ) -> Result<(Vec<Entry>, Option<Cursor>)> {
        let default = Workspace::DEFAULT;
        let ((mut entries, next), (others, others_next)) = tokio::try_join!(
            self.stretch(List::Workspace(&default), before, wanted),
            self.stretch(List::MadeElsewhere, before, wanted)
        )?;
        // Below the higher of the two, one list has not been read.
        let next = next.max(others_next);
        entries.extend(others);
        entries.retain(|entry| Some(Cursor(entry.0, entry.1)) >= next);
        entries.sort_unstable_by(|a, b| b.cmp(a));
        entries.dedup();
        Ok((entries, next))
    }

    /// The newest `wanted` minutes of a list up to `newest`, each with its partitions.
    async fn minutes(&self, name: &str, newest: i64, wanted: usize) -> Result<Vec<(i64, Vec<i64>)>> {
        let select = "SELECT period FROM list_periods WHERE list = ? AND period <= ?";
        let periods: Vec<(i64,)> =
            self.cql.rows("SELECT list_periods", select, (name, newest >> PERIOD_BITS)).await?;
        let mut minutes = Vec::new();
        for group in doubling(&periods) {
            let select = "SELECT minute, minted FROM list_minutes WHERE list = ? AND period = ? AND minute <= ? LIMIT ?";
            let reads: Vec<_> = group
                .iter()
                .map(|&(period,)| {
                    self.cql.rows("SELECT list_minutes", select, (name, period, newest, wanted as i32))
                })
                .collect();
            minutes.extend(try_join_all(reads).await?.into_iter().flatten());
            if minutes.len() >= wanted {
                break;
            }
        }
        minutes.truncate(wanted);
        Ok(minutes)
    }
}

fn partition(list: List<'_>, link: &Link) -> (String, i64, i64) {
    (list.name(), link.created_at.0 >> MINUTE_BITS, link.id.signed() >> (ID_LOW_BITS + MINUTE_BITS))
}

/// Groups of 1, 2, 4 and so on: a dense list is served by its first read, and a sparse one in few rounds.
fn doubling<T>(mut items: &[T]) -> Vec<&[T]> {
    let (mut groups, mut size) = (Vec::new(), 1);
    while let Some(group) = items.split_off(..size.min(items.len())).filter(|group| !group.is_empty()) {
        groups.push(group);
        size = (size * 2).min(super::AT_ONCE);
    }
    groups
}
