//! The stored keys that this process has seen in use. Any other is read from the store by its hash.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use firn_core::key::ApiKey;
use firn_store::StoreError;
use firn_store::registry::{Changes, Registry};
use parking_lot::Mutex;

use crate::Actor;

/// Without news for longer, a key might have been revoked.
const TRUSTED_FOR: Duration = Duration::from_secs(55);
const MAX_IDLE_KEYS: usize = 10_000;

pub struct KeyCache {
    registry: Registry,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    by_hash: HashMap<String, Actor>,
    /// Every revocation that was acknowledged before then is applied.
    current_at: Option<Instant>,
    /// Counts the times that keys may have changed, so that a read in flight cannot put a revoked key back.
    changes: u64,
}

impl KeyCache {
    pub fn new(registry: Registry) -> Self {
        Self { registry, state: Mutex::default() }
    }

    /// `asked_at` is from before the changes were read.
    pub async fn apply(&self, changes: &Changes, asked_at: Instant) -> Result<(), StoreError> {
        let named = changes.names::<ApiKey>();
        let suspects: Vec<String> = {
            let mut state = self.state.lock();
            if state.by_hash.len() > MAX_IDLE_KEYS {
                state.by_hash.retain(|_, actor| actor.is_at_work());
            }
            state.changes += u64::from(named.as_ref().is_none_or(|named| !named.is_empty()));
            match named {
                Some(named) => named
                    .into_iter()
                    .filter(|&hash| state.by_hash.contains_key(hash))
                    .map(Into::into)
                    .collect(),
                None => state.by_hash.keys().cloned().collect(),
            }
        };
        for hash in suspects {
            self.read(&hash).await?;
        }
        self.state.lock().current_at = Some(asked_at);
        Ok(())
    }

    pub(crate) fn cached(&self, hash: &str) -> Option<Actor> {
        let state = self.state.lock();
        state.current_at.filter(|time| time.elapsed() < TRUSTED_FOR).and(state.by_hash.get(hash).cloned())
    }

    pub(crate) async fn read(&self, hash: &str) -> Result<Option<Actor>, StoreError> {
        loop {
            let changes = self.state.lock().changes;
            let stored = self.registry.get_readable::<ApiKey>(hash).await?;
            let mut state = self.state.lock();
            if state.changes != changes {
                continue;
            }
            if let Some(known) = state.by_hash.get(hash).filter(|known| Some(known.key()) == stored.as_ref())
            {
                return Ok(Some(known.clone()));
            }
            state.by_hash.remove(hash).inspect(Actor::revoke);
            let actor = stored.map(Actor::new);
            state.by_hash.extend(actor.clone().map(|actor| (hash.to_owned(), actor)));
            return Ok(actor);
        }
    }
}
