//! What a cursor has not yet read of one shard.

use std::cmp::Reverse;

use firn_core::UnixMillis;
use firn_core::stats::{Block, Kind, Quarter, Row, Shard};

use super::FeedQuery;
use super::cursor::Place;
use super::earliest::Earliest;
use crate::Result;
use crate::key::Family;
use crate::manifest::{Flushes, Manifest, Run};
use crate::raw_page::RawPage;
use crate::view::{DomainScopes, Selection};
use crate::wanted::Wanted;
use crate::worker::Worker;

pub(super) struct Unread<'a> {
    worker: &'a Worker,
    manifest: &'a Manifest,
    pub place: Place,
    /// Older clicks are left out.
    from: UnixMillis,
    sources: Vec<Source>,
}

pub(super) struct Scan<'a> {
    pub query: &'a FeedQuery,
    /// How many more rows may be looked at.
    pub budget: usize,
}

/// A run, or a day's archive that is not yet opened.
struct Source {
    run: Option<Run>,
    flushes: Flushes,
    times: (UnixMillis, UnixMillis),
}

impl Source {
    fn of_run(run: Run) -> Option<Self> {
        Some(Self { run: Some(run), flushes: run.flushes, times: run.times? })
    }

    fn first(&self) -> Place {
        Place::start(self.flushes.0, self.times.0.0)
    }

    fn reaches(&self, place: Place, from: UnixMillis) -> bool {
        (self.flushes.1, self.times.1.0) >= (place.flush, place.at) && self.times.1 >= from
    }
}

impl<'a> Unread<'a> {
    pub fn new(worker: &'a Worker, manifest: &'a Manifest, place: Place, from: UnixMillis) -> Self {
        let start = |day| Quarter::first_of_day(day).start();
        let archives = manifest.archived_days.iter().map(|&day| Source {
            run: None,
            flushes: manifest.flushes_of_archive(day),
            times: (start(day), UnixMillis(start(day + 1).0 - 1)),
        });
        let sources = manifest.raw_clicks.iter().copied().filter_map(Source::of_run).chain(archives);
        let sources = sources.filter(|source| source.reaches(place, from)).collect();
        Self { worker, manifest, place, from, sources }
    }

    pub fn id(&self) -> Shard {
        self.worker.tables.shard()
    }

    /// The place after all that is flushed.
    fn end(&self) -> Place {
        Place::start(self.manifest.next_flush(), 0)
    }

    /// No unread click is older. `None` if there is none.
    pub fn oldest(&self) -> Option<UnixMillis> {
        let is_begun = |source: &Source| source.flushes.1 == self.place.flush;
        let oldest = |source: &Source| {
            source.times.0.max(UnixMillis(if is_begun(source) { self.place.at } else { 0 }))
        };
        self.sources.iter().map(oldest).min()
    }

    /// Adds the first `limit` clicks before `end` to `clicks`, and moves on past them.
    pub fn read_into(
        &mut self,
        clicks: &mut Block,
        end: Place,
        limit: usize,
        scan: &mut Scan<'_>,
    ) -> Result<()> {
        let mut found = Earliest::new(self.place..end.min(self.end()).max(self.place), limit);
        let mut waiting = std::mem::take(&mut self.sources);
        waiting.sort_by_key(|source| Reverse(source.first()));
        let purged = self.worker.all_purged_links(self.manifest)?;
        let selection = Selection::of(&scan.query.subject, |_| false);
        while let Some(source) = waiting.pop_if(|source| source.first() < found.end()) {
            if scan.budget == 0 && source.first() > self.place {
                found.stop_at(source.first());
                waiting.push(source);
            } else if let Some(run) = &source.run {
                let wanted = [Wanted::ever(Family::RawClicks, &selection.links)];
                for page in self.worker.read(self.worker.pages_with(run, &wanted)?) {
                    let (page, mut domains) = (RawPage::decode(&page?.1, run)?, DomainScopes::default());
                    scan.budget = scan.budget.saturating_sub(page.flushes.len());
                    found.offer(&page, |row: &Row| {
                        row.at >= self.from
                            && scan.query.bots.is_none_or(|bots| bots == (row.kind == Kind::Bot))
                            && selection.links.contains(row.link.get())
                            && selection.domains.contains(domains.of(&page.block, row))
                            && purged.binary_search(&row.link.get()).is_err()
                    });
                }
                found.trim();
                self.sources.push(source);
            } else {
                waiting.extend(self.archived(Quarter::of(source.times.0).day())?);
                waiting.sort_by_key(|source| Reverse(source.first()));
            }
        }
        self.place = found.finish(clicks);
        self.sources.extend(waiting);
        self.sources.retain(|source| source.reaches(self.place, self.from));
        Ok(())
    }

    fn archived(&self, day: u32) -> Result<Vec<Source>> {
        let runs = self.worker.runs_of_day(self.manifest, day)?.into_iter();
        let archived = runs.filter(|run| self.manifest.raw_clicks.iter().all(|listed| listed.id != run.id));
        Ok(archived
            .filter_map(Source::of_run)
            .filter(|source| source.reaches(self.place, self.from))
            .collect())
    }
}
