//! The click journal. A worker copies each click into a mapped file before it answers, so the click outlives a
//! `kill -9`. Segments are sealed by size or age, shipped as batches, and deleted once the bus has confirmed them.
//!
//! The folder is the only state. Whoever can lock a segment may ship it, so recovery is ordinary shipping, and
//! replicas that share the folder adopt what a dead one left.

mod click;
mod exits;
mod folder;
mod format;
mod lane;
mod segment;
mod shipping;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use anyhow::Context;
use firn_bus::{Bus, Consumer};
use firn_core::stats::Shard;
use firn_runtime::Tasks;
use parking_lot::Mutex;
use rand::seq::IndexedRandom;
use tokio::sync::Notify;

pub use self::click::Click;
use self::exits::Exits;
use self::folder::Folder;
use self::lane::Lane;
pub use self::lane::Writer;
use self::segment::Segment;

const TEND_EVERY: Duration = Duration::from_millis(200);
const SEAL_AFTER: Duration = Duration::from_millis(500);
/// While nothing can be shipped, sealing early would only litter the folder with small files.
const SEAL_AFTER_WHEN_STALLED: Duration = Duration::from_secs(60);

pub struct Journal {
    folder: Folder,
    exits: Exits,
    /// Each new segment is for one of these.
    shards: Mutex<Vec<Shard>>,
    /// For the backlog, in bytes.
    cap: u64,
    lanes: Mutex<Vec<Arc<Lane>>>,
    /// Whether the last try at making a segment failed.
    is_refusing: AtomicBool,
    /// Whether the last try at shipping failed.
    is_stalled: AtomicBool,
    dropped: AtomicU64,
    needs_tending: Notify,
    needs_shipping: Notify,
    /// A segment that is being sealed is in no lane, so a drain has to wait for its turn.
    tending: Mutex<()>,
    /// Likewise for one that is being shipped.
    shipping: tokio::sync::Mutex<()>,
}

impl Journal {
    pub fn start(folder: PathBuf, cap: u64, bus: Arc<dyn Bus>, tasks: &Tasks) -> anyhow::Result<Arc<Self>> {
        let journal = Self::open(folder, cap, bus)?;
        let tended = journal.clone();
        tasks.spawn_until_stop("sealing the click journal", async move {
            loop {
                let _ = tokio::time::timeout(TEND_EVERY, tended.needs_tending.notified()).await;
                let age = if tended.is_stalled.load(Relaxed) { SEAL_AFTER_WHEN_STALLED } else { SEAL_AFTER };
                let journal = tended.clone();
                if journal.lanes().iter().any(|lane| lane.needs_tending(age)) {
                    firn_pace::in_background(move || journal.tend(age)).await?;
                }
            }
        });
        tasks.spawn_until_stop("shipping clicks", journal.clone().keep_shipping());
        Ok(journal)
    }

    fn open(folder: PathBuf, cap: u64, bus: Arc<dyn Bus>) -> anyhow::Result<Arc<Self>> {
        let unwritable = format!("cannot write the click journal in {} (--data-dir)", folder.display());
        Ok(Arc::new(Self {
            folder: Folder::open(folder).context(unwritable)?,
            exits: Exits::new(bus),
            shards: Mutex::default(),
            cap,
            lanes: Mutex::default(),
            is_refusing: AtomicBool::new(false),
            is_stalled: AtomicBool::new(false),
            dropped: AtomicU64::new(0),
            needs_tending: Notify::new(),
            needs_shipping: Notify::new(),
            tending: Mutex::new(()),
            shipping: tokio::sync::Mutex::new(()),
        }))
    }

    pub fn use_shards(&self, shards: Vec<Shard>) {
        *self.shards.lock() = shards;
    }

    /// For one worker.
    pub fn writer(self: &Arc<Self>) -> Writer {
        let lane = Arc::new(Lane::new(self.new_segment()));
        self.lanes.lock().push(lane.clone());
        Writer::new(self.clone(), lane)
    }

    /// The bytes of the sealed segments in the folder.
    pub fn backlog(&self) -> u64 {
        self.folder.backlog()
    }

    pub fn dropped(&self) -> u64 {
        self.dropped.load(Relaxed)
    }

    /// For when the last request has been answered. What the bus does not take goes to `store`, and what cannot be
    /// shipped `within` the time stays for the next start.
    pub async fn drain(self: &Arc<Self>, within: Duration, store: Option<Arc<dyn Consumer>>) {
        self.exits.open_direct(store);
        let journal = self.clone();
        let sealing = tokio::task::spawn_blocking(move || {
            let _turn = journal.tending.lock();
            let lanes = std::mem::take(&mut *journal.lanes.lock());
            lanes.iter().flat_map(|lane| lane.take_all()).for_each(|segment| journal.seal(segment));
        });
        let shipping = async {
            let _ = sealing.await;
            while self.ship_all().await.is_err() {
                tokio::time::sleep(SEAL_AFTER).await;
            }
        };
        if tokio::time::timeout(within, shipping).await.is_err() {
            tracing::warn!(bytes = self.backlog(), "some clicks stay in the journal until the next start");
        }
    }

    fn lanes(&self) -> Vec<Arc<Lane>> {
        self.lanes.lock().clone()
    }

    /// Makes the system calls that the workers are spared.
    fn tend(&self, seal_after: Duration) {
        let _turn = self.tending.lock();
        for lane in self.lanes() {
            lane.take_finished(seal_after).into_iter().for_each(|segment| self.seal(segment));
            firn_pace::give_way();
            lane.restock(|| self.new_segment());
        }
    }

    fn seal(&self, segment: Segment) {
        // An uncut segment is shipped all the same, as after a crash.
        if let Err(error) = self.folder.seal(segment) {
            tracing::warn!(%error, "cannot seal a segment of the click journal");
        }
        self.needs_shipping.notify_one();
    }

    fn new_segment(&self) -> Option<Segment> {
        let made = if self.backlog() < self.cap {
            let shard = self.shards.lock().choose(&mut rand::rng()).copied();
            self.folder.new_segment(shard.unwrap_or(Shard::FIRST))
        } else {
            Err(std::io::Error::other("it has reached --journal-size"))
        };
        match (self.is_refusing.swap(made.is_err(), Relaxed), &made) {
            (false, Err(error)) => {
                tracing::error!(%error, "the click journal cannot grow; redirects go on, and clicks will be dropped");
            }
            (true, Ok(_)) => tracing::info!(dropped = self.dropped(), "the click journal takes clicks again"),
            _ => {}
        }
        made.ok()
    }
}
