//! Reports and merges are mostly computing, so they are plain code on a blocking thread, which waits for the store.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use firn_core::UnixMillis;
use parking_lot::Mutex;
use tokio::runtime::Handle;

use super::head::{Claim, Head, Run};
use super::key::{Key, Scope};
use super::tables::{RunId, Tables};
use crate::{Result, StoreError, Swap};

/// How long a claim holds others off, unless it is renewed.
const CLAIM_LASTS: Duration = Duration::from_secs(10);
const HEAD_ATTEMPTS: usize = 20;

pub(super) struct Worker {
    pub tables: Arc<dyn Tables>,
    pub memory: Arc<Memory>,
    runtime: Handle,
    caller: Weak<()>,
}

/// What a process remembers between calls.
#[derive(Default)]
pub(super) struct Memory {
    pub indexes: Mutex<Indexes>,
    /// The purged links in order, for a head's `purged_before`.
    pub purged: Mutex<(i64, Arc<[Scope]>)>,
    /// An epoch, and the weight that this process has added to it.
    pub written: Mutex<(i64, u64)>,
    head_turn: Mutex<()>,
}

#[derive(Default)]
pub(super) struct Indexes {
    pub by_run: HashMap<RunId, Arc<[(Key, Key)]>>,
    pub pages: usize,
}

impl Worker {
    /// If the caller gives up, `work` fails at its next call to the store.
    pub async fn run<T: Send + 'static>(
        tables: Arc<dyn Tables>,
        memory: Arc<Memory>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (waiting, span) = (Arc::new(()), tracing::Span::current());
        let worker = Self { tables, memory, runtime: Handle::current(), caller: Arc::downgrade(&waiting) };
        let running = tokio::task::spawn_blocking(move || span.in_scope(|| work(&worker)));
        running.await.map_err(|error| StoreError::Unknown(error.into()))?
    }

    pub fn wait<T>(&self, call: impl Future<Output = Result<T>>) -> Result<T> {
        if self.caller.strong_count() == 0 {
            return Err(busy("the caller gave up"));
        }
        self.runtime.block_on(call)
    }

    pub fn head(&self) -> Result<Head> {
        Head::decode(self.wait(self.tables.head())?)
    }

    /// `change` declines with `None`. It is called again if another writer came first, and perhaps on a head that
    /// already has its effect, as a write that timed out may have been applied.
    pub fn change_head<T>(&self, mut change: impl FnMut(&mut Head) -> Option<T>) -> Result<Option<T>> {
        let _turn = self.memory.head_turn.lock();
        for _ in 0..HEAD_ATTEMPTS {
            let mut head = self.head()?;
            head.revision += 1;
            let Some(outcome) = change(&mut head) else { return Ok(None) };
            if self.wait(self.tables.swap_head(head.revision, head.open, head.encode()?))? == Swap::Done {
                return Ok(Some(outcome));
            }
        }
        Err(busy("the head of the statistics keeps changing"))
    }
}

pub(super) fn busy(cause: &'static str) -> StoreError {
    StoreError::NotSent(cause.into())
}

/// Where the head keeps the claim for one kind of job.
pub(super) type Slot = fn(&mut Head) -> &mut Option<Claim>;

/// Work that writes runs. They count only if it still has its claim when it commits.
pub(super) struct Job<'a> {
    pub worker: &'a Worker,
    slot: Slot,
    claim: Claim,
    runs_begun: i64,
}

impl<'a> Job<'a> {
    /// `None` if another has the claim, or if `prepare` declines. Answers with the head too.
    pub fn begin(
        worker: &'a Worker,
        asked_at: UnixMillis,
        slot: Slot,
        mut prepare: impl FnMut(&mut Head) -> bool,
    ) -> Result<Option<(Self, Head)>> {
        worker.change_head(|head| {
            let now = UnixMillis::now();
            // A claim from far ahead was made by a wild clock.
            let holds = |claim: &Claim| asked_at < claim.until && claim.until < now + CLAIM_LASTS * 6;
            if slot(head).as_ref().is_some_and(holds) || !prepare(head) {
                return None;
            }
            let claim = Claim { first_run: rand::random::<i64>() >> 1, runs: 2, until: now + CLAIM_LASTS };
            if let Some(lapsed) = slot(head).replace(claim) {
                head.retired.extend((0..lapsed.runs).map(|run| (lapsed.first_run + run, now)));
            }
            Some((Self { worker, slot, claim, runs_begun: 0 }, head.clone()))
        })
    }

    /// The head knows of a run before its first page is written, so that a crash leaves nothing behind for good.
    pub fn new_run(&mut self) -> Result<RunId> {
        if self.runs_begun == self.claim.runs {
            self.claim.runs *= 4;
            self.renew()?;
        }
        self.runs_begun += 1;
        Ok(self.claim.first_run + self.runs_begun - 1)
    }

    pub fn keep_claim(&mut self) -> Result<()> {
        if UnixMillis::now() + CLAIM_LASTS / 2 < self.claim.until { Ok(()) } else { self.renew() }
    }

    fn renew(&mut self) -> Result<()> {
        self.claim.until = UnixMillis::now() + CLAIM_LASTS;
        let renewed =
            self.worker.change_head(|head| self.own_claim(head).map(|claim| *claim = self.claim))?;
        renewed.ok_or_else(|| busy("another process took over the work on the statistics"))
    }

    /// Does nothing if the claim was lost, since its next holder does the same work.
    pub fn commit(self, rollups: &[Run], singles: &[Run], also: impl Fn(&mut Head)) -> Result<()> {
        let commit = |head: &mut Head| {
            self.own_claim(head)?;
            *(self.slot)(head) = None;
            let born = head.age();
            head.rollups.extend(rollups.iter().map(|run| Run { born, ..*run }));
            head.singles.extend(singles.iter().map(|run| Run { born, ..*run }));
            also(head);
            Some(())
        };
        self.worker.change_head(commit).map(drop)
    }

    fn own_claim<'h>(&self, head: &'h mut Head) -> Option<&'h mut Claim> {
        (self.slot)(head).as_mut().filter(|claim| claim.first_run == self.claim.first_run)
    }
}
