//! One moment's statistics: a snapshot of each shard.

use std::collections::BTreeMap;
use std::sync::Arc;

use firn_core::stats::wire::Reader;
use firn_core::stats::{Block, Kind, Row};
use firn_core::{Domain, Id};

use crate::Result;
use crate::digests;
use crate::inbox::Inbox;
use crate::key::{DOMAINS, Family, LINKS, Scope, domain_scope};
use crate::manifest::{Manifest, Run};
use crate::snapshot::Snapshot;
use crate::wanted::{Scopes, Wanted};
use crate::worker::Worker;
use crate::{Question, Subject};

pub(crate) struct View<'a> {
    pub worker: &'a Worker,
    /// Purges and imports are those of the first.
    pub shards: Vec<ShardView>,
    /// Those of all the shards, or digests of them.
    pub rollups: Vec<Run>,
    /// In order: the links that the runs know as purged, and the others that the inbox does.
    purged: Arc<[Scope]>,
    pub newly_purged: Vec<Scope>,
}

pub(crate) struct ShardView {
    pub worker: Worker,
    pub manifest: Manifest,
    pub inbox: Inbox,
}

impl<'a> View<'a> {
    /// `worker` is on the shard of the first snapshot.
    pub fn new(worker: &'a Worker, snapshots: Vec<Snapshot>) -> Result<Self> {
        let runs = snapshots.iter().flat_map(|snapshot| &snapshot.manifest.rollups);
        // A copy that is behind is likelier to have the pages of the sources, which are older.
        let current = snapshots.iter().filter(|snapshot| !snapshot.is_stale);
        let rollups = digests::substitute(runs, current.flat_map(|snapshot| &snapshot.manifest.digests));
        let open = |Snapshot { tables, manifest, entries, .. }| {
            Ok(ShardView { worker: worker.on(tables), inbox: Inbox::new(&manifest, entries)?, manifest })
        };
        let shards = snapshots.into_iter().map(open).collect::<Result<Vec<_>>>()?;
        let purged = worker.all_purged_links(&shards[0].manifest)?;
        let purges = shards[0].inbox.notes.iter().filter(|note| note.imported_clicks.is_none());
        let mut newly_purged: Vec<_> =
            purges.map(|note| note.link.get()).filter(|link| purged.binary_search(link).is_err()).collect();
        newly_purged.sort_unstable();
        newly_purged.dedup();
        Ok(Self { worker, shards, rollups, purged, newly_purged })
    }

    pub fn first(&self) -> &ShardView {
        &self.shards[0]
    }

    /// The clicks in the inboxes.
    pub fn unflushed(&self) -> impl Iterator<Item = Result<Block>> {
        self.shards.iter().flat_map(|shard| shard.inbox.blocks())
    }

    #[inline]
    pub fn is_purged(&self, link: Id) -> bool {
        self.purged.binary_search(&link.get()).is_ok() || self.newly_purged.binary_search(&link.get()).is_ok()
    }

    /// What the inbox's notes add to the `imported_clicks` of links and domains. The sums wrap.
    pub fn imported_changes(&self) -> Result<BTreeMap<Scope, u64>> {
        let notes = self
            .first()
            .inbox
            .notes
            .iter()
            .filter(|note| self.purged.binary_search(&note.link.get()).is_err());
        let (mut domains, mut changes) = (BTreeMap::new(), BTreeMap::<Scope, u64>::new());
        for note in notes {
            let clicks = note.imported_clicks.filter(|_| !self.is_purged(note.link)).unwrap_or(0);
            // Notes have no order. A count is noted once, and can then only be taken back.
            changes.entry(note.link.get()).and_modify(|least| *least = clicks.min(*least)).or_insert(clicks);
            domains.insert(note.link.get(), note.domain);
        }
        if changes.is_empty() {
            return Ok(changes);
        }
        let links = Scopes::of(changes.keys().copied());
        self.worker.each_cell(
            &self.first().manifest.rollups,
            |_| vec![Wanted::ever(Family::Imported, &links)],
            |key, before| {
                let change = changes.entry(key.scope()).or_default();
                *change = change.wrapping_sub(Reader(before).number()?);
                Ok(())
            },
        )?;
        for (link, domain) in domains {
            let (change, total) = (changes[&link], changes.entry(domain).or_default());
            *total = total.wrapping_add(change);
        }
        changes.retain(|_, change| *change != 0);
        Ok(changes)
    }

    pub fn select(&self, subject: &Subject) -> Selection {
        Selection::of(subject, |link| self.is_purged(link))
    }
}

/// A subject as scopes: the cells that sum it up, and the links and domains that its clicks have.
pub(crate) struct Selection {
    pub cells: Scopes,
    pub links: Scopes,
    pub domains: Scopes,
}

impl Selection {
    pub fn of(subject: &Subject, is_purged: impl Fn(Id) -> bool) -> Self {
        match subject {
            Subject::Domains(domains) => {
                let domains = domain_scopes(domains.as_deref());
                Self { cells: domains.clone(), links: Scopes::between(LINKS), domains }
            }
            Subject::Links(links) => {
                let links = Scopes::of(links.iter().filter(|&&link| !is_purged(link)).map(|link| link.get()));
                Self { cells: links.clone(), links, domains: Scopes::between(DOMAINS) }
            }
        }
    }

    /// Leaves in `block` the clicks that `question` is about.
    pub fn narrow(&self, block: &mut Block, question: &Question) {
        let (fits, mut domains) = (question.filter.for_block(block), DomainScopes::default());
        let mut rows = std::mem::take(&mut block.rows);
        // Stored rows are in order of link, so the last answer usually holds.
        let mut last = None;
        let mut is_selected = |link: Id| match last {
            Some((same, answer)) if same == link => answer,
            _ => last.insert((link, self.links.contains(link.get()))).1,
        };
        rows.retain(|row| {
            row.kind != Kind::Miss
                && fits(row)
                && is_selected(row.link)
                && question.range.contains(&row.quarter())
                && self.domains.contains(domains.of(block, row))
        });
        block.rows = rows;
    }
}

fn domain_scopes(domains: Option<&[Domain]>) -> Scopes {
    domains.map_or(Scopes::between(DOMAINS), |domains| Scopes::of(domains.iter().map(domain_scope)))
}

/// The scopes of one block's domains, each worked out once. No scope of a domain is 0.
#[derive(Default)]
pub(crate) struct DomainScopes(Vec<Scope>);

impl DomainScopes {
    #[inline]
    pub fn of(&mut self, block: &Block, row: &Row) -> Scope {
        let term = row.domain as usize;
        if self.0.get(term).is_none_or(|&scope| scope == 0) {
            self.0.resize(self.0.len().max(term + 1), 0);
            self.0[term] = domain_scope(&block.domain(row.domain));
        }
        self.0[term]
    }
}
