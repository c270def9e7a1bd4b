//! Keeps a certificate for each domain: orders it when the domain appears, and again before it expires.
//!
//! The store decides. A server orders only while it holds the name's lease there, and the others read the result.

mod authority;
mod record;
mod renewal;
mod transport;

use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use firn_core::UnixMillis;
use firn_core::error::causes;
use firn_store::registry::Registry;
use firn_store::{StoreError, Swap};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use parking_lot::Mutex;

pub use self::authority::AuthoritySettings;
use self::authority::{Authority, other};
use self::record::{Failure, Stored, Trouble};
use self::renewal::Renewals;
use crate::Certificates;
use crate::certificate::Certificate;

const TICK: Duration = Duration::from_millis(500);
const AT_ONCE: usize = 4;
const LEASE: Duration = Duration::from_secs(120);
/// So an order has ended before its lease does.
const ORDER_WITHIN: Duration = Duration::from_secs(100);
/// For what another server may be about to change.
const LOOK_SOON: Duration = Duration::from_secs(2);
const LOOK_AT_FAILED: Duration = Duration::from_secs(60);
/// Let's Encrypt allows an account 300 in this time.
const ORDERS_A_PERIOD: (usize, Duration) = (250, Duration::from_secs(3 * 3600));

pub struct Acme {
    certificates: Arc<Certificates>,
    registry: Registry,
    authority: Authority,
    renewals: Renewals,
    /// When each name is next looked at. `None` while it is.
    agenda: Mutex<HashMap<String, Option<UnixMillis>>>,
    /// When this process made its latest orders.
    orders: Mutex<VecDeque<Instant>>,
}

#[derive(Debug, thiserror::Error)]
pub enum RetryError {
    #[error("the certificate authority's limits allow the next try at {0}, and Firn tries again by itself")]
    TooSoon(UnixMillis),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Acme {
    /// Reads the stored certificates, so they are served from the first handshake, whatever the authority does.
    pub async fn open(
        settings: AuthoritySettings,
        registry: Registry,
        certificates: Arc<Certificates>,
    ) -> anyhow::Result<Arc<Self>> {
        let acme = Self {
            authority: Authority::new(settings, registry.clone())?,
            registry,
            certificates,
            renewals: Renewals::default(),
            agenda: Mutex::default(),
            orders: Mutex::default(),
        };
        acme.registry.all::<Stored>().await?.iter().for_each(|stored| drop(acme.present(stored)));
        Ok(Arc::new(acme))
    }

    pub async fn keep(self: Arc<Self>) -> Infallible {
        let mut running = FuturesUnordered::new();
        loop {
            running
                .extend(self.take_due(AT_ONCE - running.len()).into_iter().map(|name| self.attend_to(name)));
            tokio::select! {
                Some(()) = running.next() => {}
                () = tokio::time::sleep(TICK) => {}
            }
        }
    }

    /// The answer to the authority's request for `/.well-known/acme-challenge/TOKEN` on `name`.
    pub async fn proof(&self, name: &str, token: &str) -> Result<Option<String>, StoreError> {
        // The store decides: another server may order for a domain that this one has yet to hear of.
        let proof = self.registry.get::<Stored>(name).await?.and_then(|stored| stored.record.proof);
        Ok(proof.filter(|proof| proof.split('.').next() == Some(token)))
    }

    /// Ends the pause after a failure, as when a person has mended the DNS record.
    pub async fn retry(&self, name: &str) -> Result<(), RetryError> {
        let end_pause = |stored: &mut Stored| {
            let allowed_from = stored.trouble.allowed_from();
            if allowed_from > UnixMillis::now() {
                return Err(RetryError::TooSoon(allowed_from));
            }
            (stored.trouble.retry_at, stored.trouble.detail) = (allowed_from, None);
            Ok(())
        };
        self.registry.update(name, end_pause).await?.inspect(|(_, stored)| drop(self.present(stored)));
        if let Some(Some(at)) = self.agenda.lock().get_mut(name) {
            *at = UnixMillis(0);
        }
        Ok(())
    }

    /// New names come first.
    fn take_due(&self, most: usize) -> Vec<String> {
        let (names, now, mut agenda) = (self.certificates.wanted(), UnixMillis::now(), self.agenda.lock());
        let with_time = |name: String| Some((agenda.get(&name).map_or(Some(UnixMillis(0)), |at| *at)?, name));
        let mut due: Vec<_> = names.into_iter().filter_map(with_time).filter(|(at, _)| *at <= now).collect();
        due.sort_by_key(|(at, _)| *at);
        let due: Vec<_> = due.into_iter().take(most).map(|(_, name)| name).collect();
        agenda.extend(due.iter().map(|name| (name.clone(), None)));
        due
    }

    async fn attend_to(&self, name: String) {
        let next = self.look_at(&name).await.unwrap_or_else(|error| {
            tracing::warn!(domain = name, error = causes(&error), "cannot read or store a certificate");
            UnixMillis::now() + 5 * LOOK_SOON
        });
        self.agenda.lock().insert(name, Some(next));
    }

    /// Orders if that is due. Answers with when to look again.
    async fn look_at(&self, name: &str) -> Result<UnixMillis, StoreError> {
        let (revision, mut stored) = match self.registry.get::<Stored>(name).await? {
            Some(found) => (Some(found.revision), found.record),
            None => (None, Stored { name: name.into(), ..Stored::default() }),
        };
        if stored.trouble.authority != self.authority.url {
            stored.trouble = self.no_trouble();
        }
        // One from another authority, such as a staging one, is served only until it is replaced.
        let current = self.present(&stored).zip(stored.issued.as_ref());
        let current = current.filter(|(_, issued)| issued.authority == self.authority.url);
        if let Some((certificate, issued)) = &current
            && let Some(later) = self.renewals.not_before(&self.authority, name, certificate, issued.at).await
        {
            return Ok(later);
        }
        let (replacing, now) = (current.map(|(certificate, _)| certificate), UnixMillis::now());
        if stored.ordering_until.is_some_and(|end| now < end) {
            return Ok(now + LOOK_SOON);
        }
        if now < stored.trouble.retry_at {
            return Ok(stored.trouble.retry_at.min(now + LOOK_AT_FAILED));
        }
        if !self.may_order() {
            return Ok(now + LOOK_AT_FAILED);
        }
        stored.ordering_until = Some(now + LEASE);
        if self.registry.put(revision, &stored).await? == Swap::Done {
            self.order(name, replacing.as_ref()).await;
        }
        Ok(now)
    }

    async fn order(&self, name: &str, replacing: Option<&Certificate>) {
        let publish = |proof: String| async move {
            self.change(name, |stored| stored.proof = Some(proof.clone())).await.map_err(other)
        };
        let slow = || Failure::Refusal {
            detail: "The certificate authority did not finish the order in time.".into(),
        };
        let outcome =
            tokio::time::timeout(ORDER_WITHIN, self.authority.order(name, replacing, publish)).await;
        let outcome = outcome.unwrap_or_else(|_| Err(slow())).and_then(|issued| {
            let unusable =
                |error| Failure::Refusal { detail: format!("The new certificate is unusable: {error:#}.") };
            let certificate =
                Certificate::from_pem(issued.chain.as_bytes(), issued.key.as_bytes()).map_err(unusable)?;
            // With a clock that far ahead, every new certificate would be due at once.
            let is_expired = certificate.expires_at <= UnixMillis::now();
            if is_expired {
                Err(unusable(anyhow::anyhow!("by this server's clock it has expired")))
            } else {
                Ok(issued)
            }
        });
        match &outcome {
            Ok(_) => tracing::info!(domain = name, "got a certificate"),
            Err(failure) => {
                tracing::warn!(domain = name, error = failure.detail(), "could not get a certificate")
            }
        }
        if !matches!(outcome, Err(Failure::Outage { .. })) {
            self.orders.lock().push_back(Instant::now());
        }
        let record = |stored: &mut Stored| {
            (stored.ordering_until, stored.proof) = (None, None);
            match &outcome {
                Ok(issued) => (stored.issued, stored.trouble) = (Some(issued.clone()), self.no_trouble()),
                Err(failure) => stored.trouble.note(failure.clone(), UnixMillis::now()),
            }
        };
        // Giving up would lose the certificate, and the next order would count against the weekly limit.
        while let Err(error) = self.change(name, record).await {
            tracing::warn!(domain = name, error = causes(&error), "cannot store a certificate yet");
            tokio::time::sleep(5 * LOOK_SOON).await;
        }
    }

    async fn change(&self, name: &str, change: impl Fn(&mut Stored)) -> Result<(), StoreError> {
        let apply = |stored: &mut Stored| {
            change(stored);
            Ok(())
        };
        self.registry.update(name, apply).await.map(drop)
    }

    fn may_order(&self) -> bool {
        let ((most, period), mut orders) = (ORDERS_A_PERIOD, self.orders.lock());
        orders.retain(|at| at.elapsed() < period);
        orders.len() < most
    }

    fn no_trouble(&self) -> Trouble {
        Trouble::with(self.authority.url.clone())
    }

    /// Hands what is stored to handshakes and to the API.
    fn present(&self, Stored { name, issued, trouble, .. }: &Stored) -> Option<Certificate> {
        let certificate = issued
            .as_ref()
            .and_then(|issued| Certificate::from_pem(issued.chain.as_bytes(), issued.key.as_bytes()).ok());
        let mut held = self.certificates.held.write();
        held.by_name.extend(certificate.clone().map(|certificate| (name.clone(), certificate)));
        match &trouble.detail {
            Some(detail) => held.failures.insert(name.clone(), detail.clone()),
            None => held.failures.remove(name),
        };
        certificate
    }
}
