//! This process's copy of the domains and blocked hosts, which every redirect reads.
//!
//! It follows the store's change log, when the bus says that something changed and on a timer in case that news is
//! lost, and rereads only the records that the log names. While the store is down, the last copy stays.

mod block_lists;
mod names;
mod public_url;
mod snapshot;

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use arc_swap::{ArcSwap, Guard};
use firn_access::KeyCache;
use firn_bus::{Bus, Change};
use firn_core::error::causes;
use firn_core::key::ApiKey;
use firn_store::StoreError;
use firn_store::registry::{LogPosition, Registry};
use tokio::sync::{Mutex, broadcast};

pub use self::block_lists::BlockList;
pub use self::names::ResolveError;
pub use self::public_url::PublicUrl;
use self::snapshot::Edit;
pub use self::snapshot::Snapshot;

const LOOK_EVERY: Duration = Duration::from_secs(15);
const RETRY_AFTER: Duration = Duration::from_secs(5);

pub struct Directory {
    public_url: PublicUrl,
    registry: Registry,
    bus: Arc<dyn Bus>,
    keys: Arc<KeyCache>,
    current: ArcSwap<Snapshot>,
    /// One read at a time, so that an older one never replaces a newer.
    follower: Mutex<Follower>,
}

struct Follower {
    position: LogPosition,
    /// The snapshot before the current one, and the edits that it lacks. Editing it spares a copy of the whole.
    spare: Option<(Arc<Snapshot>, Vec<Edit>)>,
}

impl Directory {
    /// It passes changes to keys on to `keys`. Nothing changes until [`Directory::follow`] runs.
    pub async fn open(
        public_url: PublicUrl,
        registry: Registry,
        bus: Arc<dyn Bus>,
        keys: Arc<KeyCache>,
    ) -> Result<Self, StoreError> {
        let read_at = Instant::now();
        let changes = registry.changes_since(LogPosition::default()).await?;
        let first = Snapshot::read(&registry, None, read_at).await?;
        first.key_count.store(registry.count::<ApiKey>().await?, Relaxed);
        keys.apply(&changes, read_at).await?;
        let follower = Mutex::new(Follower { position: changes.position, spare: None });
        Ok(Self { public_url, registry, bus, keys, current: ArcSwap::from_pointee(first), follower })
    }

    /// `news` is from the bus, and from before the directory was opened.
    pub async fn follow(&self, mut news: broadcast::Receiver<Change>) -> Infallible {
        let mut pause = LOOK_EVERY;
        loop {
            let _ =
                tokio::time::timeout(pause, async { while let Ok(Change::Links(_)) = news.recv().await {} })
                    .await;
            // One read answers all the news that waits.
            news = news.resubscribe();
            pause = match self.catch_up().await {
                Ok(()) => LOOK_EVERY,
                Err(error) => {
                    tracing::warn!(error = causes(&error), "cannot reread the domains and keys");
                    RETRY_AFTER
                }
            };
        }
    }

    /// Takes no lock. Do not hold it across an await.
    pub fn snapshot(&self) -> Guard<Arc<Snapshot>> {
        self.current.load()
    }

    /// Afterwards this process has every change that was acknowledged before the call. Callers share a read.
    pub async fn catch_up(&self) -> Result<(), StoreError> {
        let asked = Instant::now();
        let mut follower = self.follower.lock().await;
        if self.snapshot().read_at > asked {
            return Ok(());
        }
        let read_at = Instant::now();
        let changes = self.registry.changes_since(follower.position).await?;
        self.keys.apply(&changes, read_at).await?;
        if let Some(edits) = Edit::read(&self.registry, &changes).await? {
            let (mut next, lacking) =
                follower.spare.take().unwrap_or_else(|| (self.current.load_full(), Vec::new()));
            let snapshot = Arc::make_mut(&mut next);
            lacking.iter().chain(&edits).for_each(|edit| snapshot.apply(edit));
            snapshot.read_at = read_at;
            follower.spare = Some((self.current.swap(next), edits));
        } else {
            let whole = Snapshot::read(&self.registry, Some(self.current.load_full()), read_at).await?;
            self.current.store(Arc::new(whole));
            follower.spare = None;
        }
        follower.position = changes.position;
        Ok(())
    }

    /// For whoever has just written a domain or a blocked host, or revoked a key.
    pub async fn announce(&self) {
        // The write stands either way, and the announcement makes this process try again too.
        let _ = self.catch_up().await;
        self.bus.announce(Change::Directory);
    }

    /// [`Directory::catch_up`], which also counts the keys for [`Snapshot::key_count`].
    pub async fn reread(&self) -> Result<(), StoreError> {
        self.catch_up().await?;
        let count = self.registry.count::<ApiKey>().await?;
        self.snapshot().key_count.store(count, Relaxed);
        Ok(())
    }

    /// [`Directory::announce`], which also counts the keys for [`Snapshot::key_count`].
    pub async fn publish_change(&self) {
        let _ = self.reread().await;
        self.bus.announce(Change::Directory);
    }
}
