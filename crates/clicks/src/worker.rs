//! Reports, flushes and compaction are mostly computing, so they are plain code on a background thread, which blocks
//! while it waits for the tables.

use std::sync::{Arc, Weak};

use tokio::runtime::Handle;

use crate::caches::{Caches, ShardState};
use crate::error::busy;
use crate::manifest::Manifest;
use crate::tables::Tables;
use crate::{Error, Result};

const MANIFEST_ATTEMPTS: usize = 20;

/// It works on one shard.
#[derive(Clone)]
pub(crate) struct Worker {
    pub tables: Arc<dyn Tables>,
    pub caches: Arc<Caches>,
    pub purpose: Purpose,
    runtime: Handle,
    caller: Weak<()>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// What it reads is written again, so it must be current.
    Upkeep,
    /// Any copy of a page will do.
    Report,
    /// A page may also be missing, since its region cannot be reached.
    StaleReport,
}

impl Worker {
    /// If the caller gives up, `work` fails at its next call to the store.
    pub async fn run<T: Send + 'static>(
        tables: Arc<dyn Tables>,
        caches: Arc<Caches>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (waiting, span) = (Arc::new(()), tracing::Span::current());
        let (runtime, caller) = (Handle::current(), Arc::downgrade(&waiting));
        let worker = Self { tables, caches, purpose: Purpose::Upkeep, runtime, caller };
        let running = firn_pace::in_background(move || span.in_scope(|| work(&worker)));
        running.await.map_err(|error| Error::Unconfirmed(error.into()))?
    }

    /// For the same caller, on another shard.
    pub fn on(&self, tables: Arc<dyn Tables>) -> Self {
        Self { tables, ..self.clone() }
    }

    pub fn with_purpose(&self, purpose: Purpose) -> Self {
        Self { purpose, ..self.clone() }
    }

    pub fn may_lack_pages(&self) -> bool {
        self.purpose == Purpose::StaleReport
    }

    pub fn state(&self) -> &ShardState {
        self.caches.of(self.tables.shard())
    }

    pub fn wait<T>(&self, call: impl Future<Output = Result<T>>) -> Result<T> {
        if self.caller.strong_count() == 0 {
            return Err(busy("the caller gave up"));
        }
        firn_pace::give_way();
        self.runtime.block_on(call)
    }

    pub fn manifest(&self) -> Result<Manifest> {
        Manifest::decode(self.wait(self.tables.manifest())?)
    }

    /// `change` declines with `None`. It is called again if another writer came first, and perhaps on a manifest that
    /// already has its effect, as a write that timed out may have been applied.
    pub fn change_manifest<T>(
        &self,
        mut change: impl FnMut(&mut Manifest) -> Option<T>,
    ) -> Result<Option<T>> {
        let _turn = self.state().manifest_turn.lock();
        for _ in 0..MANIFEST_ATTEMPTS {
            let mut manifest = self.manifest()?;
            manifest.revision += 1;
            let Some(outcome) = change(&mut manifest) else { return Ok(None) };
            if self.wait(self.tables.swap_manifest(manifest.revision, manifest.open, manifest.encode()?))? {
                return Ok(Some(outcome));
            }
        }
        Err(busy("the manifest of the statistics keeps changing"))
    }
}
