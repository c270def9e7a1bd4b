//! From a secret to an actor, with limits on guessing and on each key's rate.

use std::collections::HashSet;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use firn_core::key::{ApiKey, Scope};
use firn_core::share::Share;
use firn_core::workspace::WorkspaceRecord;
use firn_core::{Id, UnixMillis, Workspace};
use firn_store::StoreError;
use firn_store::registry::SigningSecret;
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::attempts::{Attempts, network_of};
use crate::secret::{has_own_shape, looks_random};
use crate::{Actor, KeyCache, Lapsed, Token, hash_secret, sessions, shares};

const ADMIN_ID: Id = Id::from_bits(0);
/// Reads at once for addresses that are over their limit.
const SPARE_READS: usize = 4;
const SPARE_READ_WAIT: Duration = Duration::from_secs(1);

pub struct SignIn {
    admin: ArcSwapOption<AdminKey>,
    keys: Arc<KeyCache>,
    by_address: Attempts,
    /// From all addresses together, at an admin key that could be guessed.
    guesses: Attempts,
    spare_reads: Semaphore,
    /// Those that are known to exist. None is ever removed.
    workspaces: Mutex<HashSet<Workspace>>,
    /// Its keys are those that were valid at some time, so it needs no sweeping.
    requests: DefaultKeyedRateLimiter<Id>,
}

struct AdminKey {
    actor: Actor,
    could_be_guessed: bool,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SignInError {
    #[error(transparent)]
    Lapsed(#[from] Lapsed),
    #[error("{cause}")]
    TooMany { cause: &'static str, wait: Duration },
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl SignIn {
    /// Both limits are for a minute.
    pub fn new(keys: Arc<KeyCache>, wrong_keys: NonZeroU32, requests: NonZeroU32) -> Self {
        Self {
            admin: ArcSwapOption::empty(),
            keys,
            by_address: Attempts::per_minute(wrong_keys.get()),
            guesses: Attempts::per_minute(wrong_keys.get()),
            spare_reads: Semaphore::new(SPARE_READS),
            workspaces: Mutex::new([Workspace::DEFAULT].into()),
            requests: DefaultKeyedRateLimiter::keyed(Quota::per_minute(requests)),
        }
    }

    /// It revokes the one before.
    pub fn set_admin_key(&self, secret: &str) {
        let actor = Actor::of_admin_key(ApiKey {
            id: ADMIN_ID,
            name: "admin".into(),
            hash: hash_secret(secret),
            scopes: vec![Scope::Admin],
            domains: None,
            created_at: UnixMillis(0),
            expires_at: None,
        });
        let could_be_guessed = !looks_random(secret);
        if could_be_guessed {
            tracing::warn!(
                "THE ADMIN KEY COULD BE GUESSED. Guesses are slowed from every address, so a stranger can lock you out. \
                 Replace it with a random one: `firn keys rotate-admin --help` says how"
            );
        }
        self.admin
            .swap(Some(Arc::new(AdminKey { actor, could_be_guessed })))
            .inspect(|old| old.actor.revoke());
    }

    pub async fn with_key(&self, secret: &str, client: Option<IpAddr>) -> Result<Actor, SignInError> {
        if secret.starts_with(shares::PREFIX) {
            let share = self.find_share(secret, client).await?;
            return Ok(shares::unlock(&share, secret).map(|()| Actor::of_share(share))?);
        }
        let actor = self.identify(secret, client.map(network_of)).await?;
        actor.confirm()?;
        if !actor.is_admin_key() {
            self.keys.note_use(actor.id());
        }
        Ok(actor)
    }

    /// For a signature that names no key. `is_signer` says whether it was made with a secret.
    pub async fn with_signature(
        &self,
        is_signer: impl Fn(&str) -> bool,
        client: Option<IpAddr>,
    ) -> Result<Actor, SignInError> {
        let network = client.map(network_of);
        self.by_address.begin(network, Instant::now()).map_err(too_many_from_address)?;
        let signers = self
            .keys
            .registry
            .all::<SigningSecret>()
            .await
            .inspect_err(|_| self.by_address.succeeded(network))?;
        for signer in signers.iter().filter(|signer| is_signer(&signer.secret)) {
            let found = self.keys.read(&hash_secret(&signer.secret)).await?;
            if let Some(actor) = found.filter(|actor| actor.id() == signer.key) {
                self.by_address.succeeded(network);
                actor.confirm()?;
                self.keys.note_use(actor.id());
                return Ok(actor);
            }
        }
        Err(Lapsed::Revoked.into())
    }

    pub async fn with_session(&self, token: &str, client: Option<IpAddr>) -> Result<Actor, SignInError> {
        let token = Token::read(token).ok_or(Lapsed::SignedOut)?;
        let actor = self.look_up(sessions::read(&self.keys.registry, &token), client).await?;
        let actor = actor.ok_or(Lapsed::SignedOut)?;
        Ok(actor.confirm().map(|()| actor)?)
    }

    /// By its token, whether or not it has a password.
    pub async fn find_share(&self, token: &str, client: Option<IpAddr>) -> Result<Share, SignInError> {
        Ok(self.look_up(shares::find(&self.keys.registry, token), client).await?.ok_or(Lapsed::NotShared)?)
    }

    /// Only what is not found counts against the address, since a page makes many requests at once.
    async fn look_up<T>(
        &self,
        read: impl Future<Output = Result<Option<T>, StoreError>>,
        client: Option<IpAddr>,
    ) -> Result<Option<T>, SignInError> {
        let (network, cause) =
            (client.map(network_of), "too many wrong keys or sessions came from this address");
        let _turn = match self.by_address.wait_for(network, Instant::now()) {
            Some(wait) => {
                let turn = tokio::time::timeout(SPARE_READ_WAIT, self.spare_reads.acquire()).await;
                Some(turn.map_err(|_| SignInError::TooMany { cause, wait })?)
            }
            None => None,
        };
        let found = read.await?;
        if found.is_none() {
            let _ = self.by_address.begin(network, Instant::now());
        }
        Ok(found)
    }

    /// [`Actor::within`] a workspace that exists.
    pub async fn enter(&self, actor: &Actor, workspace: &Workspace) -> Result<Option<Actor>, StoreError> {
        if actor.is_admin_key() && !self.workspaces.lock().contains(workspace) {
            if self.keys.registry.get::<WorkspaceRecord>(workspace.as_str()).await?.is_none() {
                return Ok(None);
            }
            self.workspaces.lock().insert(workspace.clone());
        }
        Ok(actor.within(workspace))
    }

    pub fn keys(&self) -> &KeyCache {
        &self.keys
    }

    pub fn count_request(&self, actor: &Actor) -> Result<(), SignInError> {
        self.requests.check_key(&actor.id()).map_err(|denied| SignInError::TooMany {
            cause: "this key has made more requests in a minute than --rate-limit allows",
            wait: denied.wait_time_from(self.requests.clock().now()),
        })
    }

    /// Only hashes are compared, so timing says nothing about a secret.
    async fn identify(&self, secret: &str, network: Option<IpAddr>) -> Result<Actor, SignInError> {
        let (hash, admin) = (hash_secret(secret), self.admin.load_full());
        let is_weak = admin.as_ref().is_some_and(|admin| admin.could_be_guessed);
        let admin = admin.filter(|admin| admin.actor.key().hash == hash).map(|admin| admin.actor.clone());
        // A random key passes the limits, so that strangers cannot lock its owner out. One that was imported may be short.
        let cached = self.keys.cached(&hash);
        let if_random = || cached.clone().filter(|_| has_own_shape(secret) || looks_random(secret));
        if let Some(actor) = admin.clone().filter(|_| !is_weak).or_else(if_random) {
            return Ok(actor);
        }
        let now = Instant::now();
        if let Err(wait) = self.by_address.begin(network, now) {
            let stored = if has_own_shape(secret) { self.read_sparingly(&hash).await? } else { None };
            return stored.ok_or(too_many_from_address(wait));
        }
        let is_guess = is_weak && !looks_random(secret);
        if is_guess {
            self.guesses.begin((), now).map_err(|wait| {
                self.by_address.succeeded(network);
                SignInError::TooMany { cause: "too many wrong API keys have come to this server", wait }
            })?;
        }
        let found = match admin.or(cached) {
            Some(actor) => Ok(Some(actor)),
            None => self.keys.read(&hash).await,
        };
        if is_guess && matches!(found, Ok(Some(_))) {
            self.guesses.succeeded(());
        }
        if !matches!(found, Ok(None)) {
            self.by_address.succeeded(network);
        }
        Ok(found?.ok_or(Lapsed::Revoked)?)
    }

    /// A real key may share its address with a guesser, whose guesses must not flood the store.
    async fn read_sparingly(&self, hash: &str) -> Result<Option<Actor>, StoreError> {
        let turn = tokio::time::timeout(SPARE_READ_WAIT, self.spare_reads.acquire()).await;
        match self.keys.cached(hash) {
            None if turn.is_ok() => self.keys.read(hash).await,
            cached => Ok(cached),
        }
    }
}

fn too_many_from_address(wait: Duration) -> SignInError {
    SignInError::TooMany { cause: "too many wrong API keys came from this address", wait }
}
