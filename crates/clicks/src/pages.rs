//! A run is numbered pages in key order, and then an index of each page's first and last key.

use std::sync::Arc;

use firn_core::UnixMillis;

use crate::Result;
use crate::caches::Index;
use crate::error::busy;
use crate::job::Job;
use crate::key::Key;
use crate::manifest::Run;
use crate::tables::{PAGES_A_WRITE, RunId};
use crate::wanted::Wanted;
use crate::worker::Worker;

const BOUNDS_A_PAGE: usize = 4096;
const PAGES_A_READ: usize = 32;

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
        }))
    }

    fn put(&mut self, page: Vec<u8>) -> Result<()> {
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
    pub fn pages_with(&self, run: &Run, wanted: &[Wanted]) -> Result<Vec<(RunId, u32)>> {
        let index = self.index(run)?;
        let mut pages: Vec<_> = wanted.iter().flat_map(|wanted| wanted.pages(&index)).collect();
        pages.sort_unstable();
        pages.dedup();
        Ok(pages.into_iter().map(|page| (run.id, page)).collect())
    }

    /// Fetches a few pages at a time.
    pub fn read(
        &self,
        pages: Vec<(RunId, u32)>,
    ) -> impl Iterator<Item = Result<((RunId, u32), Vec<u8>)>> + '_ {
        (0..pages.len()).step_by(PAGES_A_READ).flat_map(move |start| {
            let places = &pages[start..pages.len().min(start + PAGES_A_READ)];
            let found = |(place, page): (&(RunId, u32), Option<Vec<u8>>)| {
                Ok((*place, page.ok_or_else(|| busy("a run of statistics was deleted during the read"))?))
            };
            match self.wait(self.tables.pages(places.to_vec())) {
                Ok(bodies) => places.iter().zip(bodies).map(found).collect(),
                Err(error) => vec![Err(error)],
            }
        })
    }

    fn index(&self, run: &Run) -> Result<Index> {
        if let Some(index) = self.caches.indexes.get(&run.id) {
            return Ok(index);
        }
        let mut keys = Vec::new();
        for page in self.read((run.pages..run.all_pages()).map(|page| (run.id, page)).collect()) {
            keys.extend(page?.1.as_chunks().0.iter().map(|bytes| Key(u128::from_le_bytes(*bytes))));
        }
        let index: Arc<[_]> = keys.as_chunks().0.iter().map(|&[first, last]| (first, last)).collect();
        self.caches.indexes.insert(run.id, index.clone());
        Ok(index)
    }
}
