//! Work that writes runs, under a lease in the manifest.

use std::time::Duration;

use firn_core::UnixMillis;

use crate::Result;
use crate::error::busy;
use crate::manifest::{Lease, Manifest, Run};
use crate::tables::RunId;
use crate::worker::Worker;

/// How long a lease holds others off, unless it is renewed.
const LEASE_LASTS: Duration = Duration::from_secs(10);

/// Where the manifest keeps the lease for one kind of job.
pub(crate) type Slot = fn(&mut Manifest) -> &mut Option<Lease>;

/// Work that writes runs. They count only if it still has its lease when it commits.
pub(crate) struct Job<'a> {
    pub worker: &'a Worker,
    slot: Slot,
    lease: Lease,
    runs_begun: i64,
}

impl<'a> Job<'a> {
    /// `None` if another has the lease, or if `prepare` declines. Answers with the manifest too.
    pub fn begin(
        worker: &'a Worker,
        asked_at: UnixMillis,
        slot: Slot,
        mut prepare: impl FnMut(&mut Manifest) -> bool,
    ) -> Result<Option<(Self, Manifest)>> {
        worker.change_manifest(|manifest| {
            let now = UnixMillis::now();
            // A lease from far ahead was made by a wild clock.
            let holds = |lease: &Lease| asked_at < lease.until && lease.until < now + LEASE_LASTS * 6;
            if slot(manifest).as_ref().is_some_and(holds) || !prepare(manifest) {
                return None;
            }
            let lease = Lease { first_run: rand::random::<i64>() >> 1, runs: 2, until: now + LEASE_LASTS };
            if let Some(lapsed) = slot(manifest).replace(lease) {
                manifest.retired.extend((0..lapsed.runs).map(|run| (lapsed.first_run + run, now)));
            }
            Some((Self { worker, slot, lease, runs_begun: 0 }, manifest.clone()))
        })
    }

    /// The manifest knows of a run before its first page is written, so that a crash leaves nothing behind for good.
    pub fn new_run(&mut self) -> Result<RunId> {
        if self.runs_begun == self.lease.runs {
            self.lease.runs *= 4;
            self.renew()?;
        }
        self.runs_begun += 1;
        Ok(self.lease.first_run + self.runs_begun - 1)
    }

    pub fn keep_lease(&mut self) -> Result<()> {
        if UnixMillis::now() + LEASE_LASTS / 2 < self.lease.until { Ok(()) } else { self.renew() }
    }

    fn renew(&mut self) -> Result<()> {
        self.lease.until = UnixMillis::now() + LEASE_LASTS;
        let renewed = self
            .worker
            .change_manifest(|manifest| self.own_lease(manifest).map(|lease| *lease = self.lease))?;
        renewed.ok_or_else(|| busy("another process took over the work on the statistics"))
    }

    /// Does nothing if the lease was lost, since its next holder does the same work.
    pub fn commit(self, rollups: &[Run], raw_clicks: &[Run], also: impl Fn(&mut Manifest)) -> Result<()> {
        let commit = |manifest: &mut Manifest| {
            self.own_lease(manifest)?;
            *(self.slot)(manifest) = None;
            let born = manifest.age();
            manifest.rollups.extend(rollups.iter().map(|run| Run { born, ..*run }));
            manifest.raw_clicks.extend(raw_clicks.iter().map(|run| Run { born, ..*run }));
            also(manifest);
            Some(())
        };
        self.worker.change_manifest(commit).map(drop)
    }

    fn own_lease<'h>(&self, manifest: &'h mut Manifest) -> Option<&'h mut Lease> {
        (self.slot)(manifest).as_mut().filter(|lease| lease.first_run == self.lease.first_run)
    }
}
