//! Random codes that were checked ahead of time. Every process that uses the pool both stocks the store's shelves
//! and claims whole blocks from them, in the background, so taking a code waits for nothing.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use firn_core::error::causes;
use firn_core::{Code, Domain, LinkKey};
use firn_runtime::Context;
use firn_store::codes::Shelf;
use firn_store::{Store, StoreError};
use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::random::Alphabet;

const SHELVES: u8 = 4;
const BLOCK: usize = 500;
const CHECKS_AT_ONCE: usize = 8;
/// Other processes empty the shelves too.
const LOOK_EVERY: Duration = Duration::from_secs(30);
/// Keeps a failing store, or a space with no free code, from being asked without pause.
const REST: Duration = Duration::from_millis(200);

pub(super) struct Pool {
    store: Store,
    alphabet: Alphabet,
    length: usize,
    stock: Mutex<Stock>,
    wanted: Notify,
}

#[derive(Default)]
struct Stock {
    /// This process's alone.
    claimed: Vec<Code>,
    /// How many codes each shelf held when it was last seen.
    shelved: [usize; SHELVES as usize],
}

impl Pool {
    /// It does nothing until it is woken.
    pub fn start(context: &Context, alphabet: Alphabet, length: usize) -> Arc<Self> {
        let store = context.store.clone();
        let pool = Arc::new(Self { store, alphabet, length, stock: Mutex::default(), wanted: Notify::new() });
        let watched = Arc::downgrade(&pool);
        opentelemetry::global::meter("firn")
            .u64_observable_gauge("firn.codes.pool_depth")
            .with_description("Free codes that this process holds or could claim")
            .with_callback(move |gauge| gauge.observe(watched.upgrade().map_or(0, |pool| pool.depth()), &[]))
            .build();
        context.tasks.spawn_until_stop("refilling the pool of codes", pool.clone().refill());
        pool
    }

    pub fn wake(&self) {
        self.wanted.notify_one();
    }

    pub fn take(&self) -> Option<Code> {
        let code = self.stock.lock().claimed.pop();
        if self.is_low() {
            self.wake();
        }
        code
    }

    fn is_low(&self) -> bool {
        self.stock.lock().claimed.len() < BLOCK / 2
    }

    fn depth(&self) -> u64 {
        let stock = self.stock.lock();
        (stock.claimed.len() + stock.shelved.iter().sum::<usize>()) as u64
    }

    async fn refill(self: Arc<Self>) -> anyhow::Result<()> {
        self.wanted.notified().await;
        loop {
            // From a random shelf on, so that processes seldom race for one.
            let first = rand::random_range(0..SHELVES);
            for number in (first..SHELVES).chain(0..first) {
                if let Err(error) = self.tend(number).await {
                    tracing::warn!(error = causes(&error), "cannot refill the pool of codes");
                    break;
                }
            }
            tokio::time::sleep(REST).await;
            let _woken = tokio::time::timeout(LOOK_EVERY, self.wanted.notified()).await;
        }
    }

    /// Claims the shelf's block if this process runs low, and leaves the shelf stocked.
    async fn tend(&self, number: u8) -> Result<(), StoreError> {
        let registry = &self.store.registry;
        // Enough to stock an empty shelf, claim that, stock it again and see the result.
        for _ in 0..4 {
            let shelf = Shelf::read(registry, number).await?;
            let revision = shelf.as_ref().map(|shelf| shelf.revision);
            // A block from before a change of settings counts as none.
            let shelf = shelf.filter(|shelf| self.suits(&shelf.record.codes));
            self.stock.lock().shelved[usize::from(number)] =
                shelf.as_ref().map_or(0, |shelf| shelf.record.codes.len());
            match shelf {
                Some(shelf) if self.is_low() => {
                    let block = Shelf::claim(registry, shelf).await?;
                    let mut stock = self.stock.lock();
                    stock.claimed.extend(block.into_iter().flatten());
                    stock.shelved[usize::from(number)] = 0;
                }
                Some(_) => break,
                None => {
                    let codes = self.free_codes().await?;
                    if codes.is_empty() {
                        break;
                    }
                    // If it is stale, another process has stocked the shelf.
                    let _ = registry.put(revision, &Shelf { number, codes }).await?;
                }
            }
        }
        Ok(())
    }

    fn suits(&self, block: &[Code]) -> bool {
        !block.is_empty()
            && block.iter().all(|code| code.as_str().len() == self.length && self.alphabet.spells(code))
    }

    /// Up to a block of codes that no link of the default domain has, and that are not in the pool already.
    async fn free_codes(&self) -> Result<Vec<Code>, StoreError> {
        let mut drawn: HashSet<Code> = (0..BLOCK).map(|_| self.alphabet.draw(self.length)).collect();
        let shelves = self.store.registry.all::<Shelf>().await?;
        for pooled in shelves.iter().flat_map(|shelf| &shelf.codes).chain(&self.stock.lock().claimed) {
            drawn.remove(pooled);
        }
        let checks = stream::iter(drawn).map(|code| async move {
            let key = LinkKey { domain: Domain::default(), code };
            Ok::<_, StoreError>(self.store.links.get_nearby(&key).await?.is_none().then_some(key.code))
        });
        let checked: Vec<_> = checks.buffer_unordered(CHECKS_AT_ONCE).try_collect().await?;
        Ok(checked.into_iter().flatten().collect())
    }
}
