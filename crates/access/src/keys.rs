//! The stored keys that this process has seen in use. Any other is read from the store by its hash.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use firn_core::error::causes;
use firn_core::key::OwnedKey;
use firn_core::{Id, UnixMillis};
use firn_store::StoreError;
use firn_store::registry::{Changes, KeyUse, Registry};
use parking_lot::Mutex;

use crate::Actor;

/// Without news for longer, a key might have been revoked.
const TRUSTED_FOR: Duration = Duration::from_secs(55);
const NOTE_USE_EVERY: Duration = Duration::from_secs(60);
const MAX_IDLE_KEYS: usize = 10_000;

pub struct KeyCache {
    pub(crate) registry: Registry,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    by_hash: HashMap<String, Actor>,
    /// Every revocation that was acknowledged before then is applied.
    current_at: Option<Instant>,
    /// Counts the times that keys may have changed, so that a read in flight cannot put a revoked key back.
    changes: u64,
    /// When this process last stored that a key was used. It holds only keys that were valid, so it needs no sweeping.
    noted_uses: HashMap<Id, UnixMillis>,
}

impl KeyCache {
    pub fn new(registry: Registry) -> Self {
        Self { registry, state: Mutex::default() }
    }

    /// `asked_at` is from before the changes were read.
    pub async fn apply(&self, changes: &Changes, asked_at: Instant) -> Result<(), StoreError> {
        let named = changes.names::<OwnedKey>();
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

    /// To within a minute.
    pub async fn last_use(&self, key: Id) -> Result<Option<UnixMillis>, StoreError> {
        let stored = self.registry.get_readable::<KeyUse>(&key.to_string()).await?;
        Ok(stored.map(|stored| stored.at).max(self.state.lock().noted_uses.get(&key).copied()))
    }

    /// The request does not wait for the store.
    pub(crate) fn note_use(&self, key: Id) {
        let (at, mut state) = (UnixMillis::now(), self.state.lock());
        if state.noted_uses.get(&key).is_some_and(|&noted| at < noted + NOTE_USE_EVERY) {
            return;
        }
        state.noted_uses.insert(key, at);
        let registry = self.registry.clone();
        tokio::spawn(async move {
            if let Err(error) = registry.set(&KeyUse { key, at }).await {
                tracing::debug!(error = causes(&error), "cannot note that a key was used");
            }
        });
    }

    pub(crate) fn cached(&self, hash: &str) -> Option<Actor> {
        let state = self.state.lock();
        state.current_at.filter(|time| time.elapsed() < TRUSTED_FOR).and(state.by_hash.get(hash).cloned())
    }

    pub(crate) async fn read(&self, hash: &str) -> Result<Option<Actor>, StoreError> {
        loop {
            let changes = self.state.lock().changes;
            let stored = self.registry.get_readable::<OwnedKey>(hash).await?;
            let mut state = self.state.lock();
            if state.changes != changes {
                continue;
            }
            if let Some(known) =
                state.by_hash.get(hash).filter(|known| Some(known.owned_key()) == stored.as_ref())
            {
                return Ok(Some(known.clone()));
            }
            state.by_hash.remove(hash).inspect(Actor::revoke);
            let actor = stored.map(Actor::of_key);
            state.by_hash.extend(actor.clone().map(|actor| (hash.to_owned(), actor)));
            return Ok(actor);
        }
    }
}
