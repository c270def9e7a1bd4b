//! A run is numbered pages in key order, and then an index of each page's first and last key.

use std::sync::Arc;

use bytes::Bytes;
use firn_core::UnixMillis;

use crate::Result;
use crate::caches::Index;
use crate::error::busy;
use crate::job::Job;
use crate::key::Key;
use crate::manifest::Run;
use crate::tables::{PAGES_A_WRITE, RunId};
use crate::wanted::Wanted;
use crate::worker::{Purpose, Worker};

const BOUNDS_A_PAGE: usize = 4096;
pub(crate) const PAGES_A_READ: usize = 32;

/// A run, and the number of a page in it.
pub(crate) type Place = (RunId, u32);

pub(crate) struct RunWriter<'j, 'w> {
    job: &'j mut Job<'w>,
    id: RunId,
    index: Vec<(Key, Key)>,
    unwritten: Vec<(u32, Vec<u8>)>,
    next_page: u32,
}

impl<'j, 'w> RunWriter<'j, 'w> {
    pub fn new(job: &'j mut Job<'w>) -> Result<Self> {
        Ok(Self { id: job.new_run()?, job, index: Vec::new(), unwritten: Vec::new(), next_page: 0 })
    }

    pub fn push(&mut self, bounds: (Key, Key), page: Vec<u8>) -> Result<()> {
        self.index.push(bounds);
        self.put(page)
    }

    /// `None` if it has no page.
    pub fn finish(mut self, size: u64, times: Option<(UnixMillis, UnixMillis)>) -> Result<Option<Run>> {
        let index = std::mem::take(&mut self.index);
        for bounds in index.chunks(BOUNDS_A_PAGE) {
            self.put(
                bounds
                    .iter()
                    .flat_map(|(first, last)| [first, last])
                    .flat_map(|key| key.0.to_le_bytes())
                    .collect(),
            )?;
        }
        self.flush()?;
        Ok((!index.is_empty()).then_some(Run {
            id: self.id,
            pages: index.len() as u32,
            size,
            times,
            born: 0,
            flushes: (0, 0),
        }))
    }

    fn put(&mut self, page: Vec<u8>) -> Result<()> {
        firn_pace::give_way();
        self.unwritten.push((self.next_page, page));
        self.next_page += 1;
        if self.next_page.is_multiple_of(PAGES_A_WRITE) { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        if self.unwritten.is_empty() {
            return Ok(());
        }
        self.job.keep_lease()?;
        let worker = self.job.worker;
        worker.wait(worker.tables.put_pages(self.id, std::mem::take(&mut self.unwritten)))
    }
}

impl Run {
    /// With those of its index.
    pub fn all_pages(&self) -> u32 {
        self.pages + self.pages.div_ceil(BOUNDS_A_PAGE as u32)
    }
}

impl Worker {
    /// In order, each once.
    pub fn pages_with(&self, run: &Run, wanted: &[Wanted]) -> Result<Vec<Place>> {
        let index = match self.caches.indexes.get(&run.id) {
            Some(index) => index,
            None => self.read_indexes(&[run])?.pop().unwrap_or_default(),
        };
        let mut pages: Vec<_> = wanted.iter().flat_map(|wanted| wanted.pages(&index)).collect();
        pages.sort_unstable();
        pages.dedup();
        Ok(pages.into_iter().map(|page| (run.id, page)).collect())
    }

    /// Spares [`Worker::pages_with`] a trip to the store for each of these runs.
    pub fn prefetch_indexes<'r>(&self, runs: impl Iterator<Item = &'r Run>) -> Result<()> {
        let mut unknown: Vec<_> = runs.filter(|run| !self.caches.indexes.contains_key(&run.id)).collect();
        // A ranking names a run once for each period that it wants of it.
        unknown.dedup_by_key(|run| run.id);
        self.read_indexes(&unknown).map(drop)
    }

    /// Fetches a few pages at a time.
    pub fn read(&self, pages: Vec<Place>) -> impl Iterator<Item = Result<(Place, Bytes)>> + '_ {
        in_groups(pages, PAGES_A_READ, |places| self.fetch(places))
    }

    /// [`Worker::read`] for pages of rollups, which one report keeps for the next.
    pub fn read_rollups(
        &self,
        pages: Vec<Place>,
        at_once: usize,
    ) -> impl Iterator<Item = Result<(Place, Bytes)>> + '_ {
        in_groups(pages, at_once, |places| {
            let Some(cache) = self.caches.pages.as_ref().filter(|_| self.purpose != Purpose::Upkeep) else {
                return self.fetch(places);
            };
            let mut pages: Vec<_> = places.iter().map(|place| cache.get(place)).collect();
            let lacking = places.iter().zip(&mut pages).filter(|(_, page)| page.is_none());
            let (lacking, slots): (Vec<Place>, Vec<_>) = lacking.unzip();
            for ((&place, slot), page) in lacking.iter().zip(slots).zip(self.fetch(&lacking)?) {
                *slot = page.inspect(|page| cache.insert(place, page.clone()));
            }
            Ok(pages)
        })
    }

    /// A page is `None` only if this worker [may lack pages](Worker::may_lack_pages).
    fn fetch(&self, places: &[Place]) -> Result<Vec<Option<Bytes>>> {
        let pages = match self.purpose {
            _ if places.is_empty() => Vec::new(),
            Purpose::Upkeep => self.wait(self.tables.pages(places.to_vec()))?,
            _ => self.wait(self.tables.nearest_pages(places.to_vec()))?,
        };
        if pages.contains(&None) && !self.may_lack_pages() {
            return Err(busy("a run of statistics was deleted during the read"));
        }
        Ok(pages.into_iter().map(|page| page.map(Bytes::from)).collect())
    }

    /// An index that lacks a page is empty, and is not kept.
    fn read_indexes(&self, runs: &[&Run]) -> Result<Vec<Index>> {
        let places = runs.iter().flat_map(|run| (run.pages..run.all_pages()).map(|page| (run.id, page)));
        let mut keys = foldhash::HashMap::<RunId, Vec<Key>>::default();
        for page in self.read(places.collect()) {
            let ((run, _), page) = page?;
            let on_page = page.as_chunks().0.iter().map(|bytes| Key(u128::from_le_bytes(*bytes)));
            keys.entry(run).or_default().extend(on_page);
        }
        let index = |run: &&Run| {
            let keys = keys.remove(&run.id).filter(|keys| keys.len() == 2 * run.pages as usize)?;
            let index: Arc<[_]> = keys.as_chunks().0.iter().map(|&[first, last]| (first, last)).collect();
            self.caches.indexes.insert(run.id, index.clone());
            Some(index)
        };
        Ok(runs.iter().map(index).map(Option::unwrap_or_default).collect())
    }
}

fn in_groups<'a>(
    pages: Vec<Place>,
    size: usize,
    fetch: impl Fn(&[Place]) -> Result<Vec<Option<Bytes>>> + 'a,
) -> impl Iterator<Item = Result<(Place, Bytes)>> + 'a {
    let found = (0..pages.len()).step_by(size).flat_map(move |start| {
        let places = &pages[start..pages.len().min(start + size)];
        match fetch(places) {
            Ok(found) => {
                places.iter().zip(found).filter_map(|(&place, page)| Some(Ok((place, page?)))).collect()
            }
            Err(error) => vec![Err(error)],
        }
    });
    found.inspect(|_| firn_pace::give_way())
}
