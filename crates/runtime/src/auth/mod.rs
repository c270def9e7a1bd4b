//! API keys. Nothing below `/api/v1` is reached without one, and a handler's signature says which scope it needs.

mod caller;
mod secret;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::Method;
use actix_web::http::header::AUTHORIZATION;
use actix_web::middleware::Next;
use actix_web::{HttpMessage, web};
use arc_swap::ArcSwapOption;
use firn_core::key::{ApiKey, Scope};
use firn_core::{Id, UnixMillis};
use firn_store::registry::Registry;
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota};

pub use caller::{Admin, Caller, Reader, Writer};
use secret::looks_random;
pub use secret::{hash_secret, new_secret};

use crate::attempts::{Attempts, network_of};
use crate::directory::Directory;
use crate::settings::ServerSettings;
use crate::{Context, Problem};

/// In the data folder.
pub const ADMIN_KEY_FILE: &str = "admin.key";

const ADMIN_ID: Id = Id::from_bits(0);
/// An older copy of the keys might still hold a revoked one.
const KEYS_TRUSTED_FOR: Duration = Duration::from_secs(55);

pub struct Authenticator {
    admin: ArcSwapOption<AdminKey>,
    directory: Arc<Directory>,
    registry: Registry,
    sign_ins: Attempts,
    /// From all addresses together, at an admin key that could be guessed.
    guesses: Attempts,
    /// Its keys are those that were valid at some time, so it needs no sweeping.
    requests: DefaultKeyedRateLimiter<Id>,
}

struct AdminKey {
    key: Arc<ApiKey>,
    could_be_guessed: bool,
}

impl Authenticator {
    pub(crate) fn new(settings: &ServerSettings, directory: Arc<Directory>, registry: Registry) -> Self {
        Self {
            admin: ArcSwapOption::empty(),
            directory,
            registry,
            sign_ins: Attempts::per_minute(settings.sign_in_limit.get()),
            guesses: Attempts::per_minute(settings.sign_in_limit.get()),
            requests: DefaultKeyedRateLimiter::keyed(Quota::per_minute(settings.rate_limit)),
        }
    }

    pub(crate) fn set_admin_key(&self, secret: &str) {
        let key = ApiKey {
            id: ADMIN_ID,
            name: "admin".into(),
            hash: hash_secret(secret),
            scopes: vec![Scope::Admin],
            domains: None,
            created_at: UnixMillis(0),
            expires_at: None,
        };
        let could_be_guessed = !looks_random(secret);
        if could_be_guessed {
            tracing::warn!(
                "THE ADMIN KEY COULD BE GUESSED. Guesses are slowed from every address, so a stranger can lock you out. \
                 Replace it with a random one: `firn keys rotate-admin --help` says how"
            );
        }
        self.admin.store(Some(Arc::new(AdminKey { key: Arc::new(key), could_be_guessed })));
    }

    /// `authorization` is the header's whole value. It counts against the key's rate limit.
    pub async fn authenticate(
        &self,
        authorization: Option<&[u8]>,
        client: Option<IpAddr>,
    ) -> Result<Caller, Problem> {
        let caller = self.sign_in(authorization, client).await?;
        self.count_request(&caller).map(|()| caller)
    }

    /// For long work: fails once this process knows that the caller's key was revoked, replaced or has expired.
    pub fn confirm(&self, caller: &Caller) -> Result<(), Problem> {
        let is_known = if caller.id == ADMIN_ID {
            self.admin.load().as_ref().is_some_and(|admin| admin.key.hash == caller.hash)
        } else {
            let snapshot = self.directory.snapshot();
            snapshot.read_at <= caller.since || snapshot.keys.contains_key(&caller.hash)
        };
        if is_known { unexpired(caller) } else { Err(unknown_key()) }
    }

    async fn sign_in(&self, authorization: Option<&[u8]>, client: Option<IpAddr>) -> Result<Caller, Problem> {
        let secret = authorization
            .and_then(|value| str::from_utf8(value).ok()?.trim().split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, secret)| secret.trim())
            .ok_or_else(|| {
                Problem::unauthorized("missing_key", "send an API key as `Authorization: Bearer KEY`")
            })?;
        let caller = self.identify(secret, client.map(network_of)).await?;
        unexpired(&caller).map(|()| caller)
    }

    fn count_request(&self, caller: &Caller) -> Result<(), Problem> {
        self.requests.check_key(&caller.id).map_err(|denied| {
            let wait = denied.wait_time_from(self.requests.clock().now());
            Problem::rate_limited(
                "this key has made more requests in a minute than --rate-limit allows",
                wait,
            )
        })
    }

    /// Only hashes are compared, so timing says nothing about a secret.
    async fn identify(&self, secret: &str, network: Option<IpAddr>) -> Result<Caller, Problem> {
        let (hash, admin) = (hash_secret(secret), self.admin.load_full());
        let is_weak = admin.as_ref().is_some_and(|admin| admin.could_be_guessed);
        let admin = admin.filter(|admin| admin.key.hash == hash).map(|admin| admin.key.clone());
        // A random key passes the limits, so that strangers cannot lock its owner out.
        if let Some(caller) =
            admin.clone().filter(|_| !is_weak).map(Caller::new).or_else(|| self.stored(&hash))
        {
            return Ok(caller);
        }
        let now = Instant::now();
        self.sign_ins
            .begin(network, now)
            .map_err(|wait| Problem::rate_limited("too many wrong API keys came from this address", wait))?;
        if is_weak && !looks_random(secret) {
            self.guesses.begin((), now).map_err(|wait| {
                self.sign_ins.succeeded(network);
                Problem::rate_limited("too many wrong API keys have come to this server", wait)
            })?;
        }
        let key = match admin {
            Some(admin) => {
                self.guesses.succeeded(());
                Ok(Some(admin))
            }
            // Another process may have made it a moment ago.
            None => self
                .registry
                .get::<ApiKey>(&hash)
                .await
                .map(|found| found.map(|stored| Arc::new(stored.record))),
        };
        if !matches!(key, Ok(None)) {
            self.sign_ins.succeeded(network);
        }
        key?.map(Caller::new).ok_or_else(unknown_key)
    }

    fn stored(&self, hash: &str) -> Option<Caller> {
        let snapshot = self.directory.snapshot();
        let key = snapshot.keys.get(hash).filter(|_| snapshot.read_at.elapsed() < KEYS_TRUSTED_FOR)?;
        Some(Caller { key: key.clone(), since: snapshot.read_at })
    }
}

fn unexpired(key: &ApiKey) -> Result<(), Problem> {
    match key.expires_at.filter(|&end| end <= UnixMillis::now()) {
        Some(end) => Err(Problem::unauthorized("expired_key", format!("this API key expired at {end}"))),
        None => Ok(()),
    }
}

fn unknown_key() -> Problem {
    Problem::unauthorized("invalid_key", "this API key is not known, or was revoked")
}

/// Whether an admin is finding a key or revoking it. No other load may keep that waiting.
pub(crate) fn is_revoking(request: &ServiceRequest, caller: &Caller) -> bool {
    let (method, path) = (request.method(), request.match_info().unprocessed());
    let is_route =
        method == Method::GET && path == "/keys" || method == Method::DELETE && path.starts_with("/keys/");
    is_route && caller.require_admin().is_ok()
}

pub(crate) async fn require_key(
    context: web::Data<Context>,
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse> {
    let authorization = request.headers().get(AUTHORIZATION).map(|value| value.as_bytes());
    let client = context.settings.trusted_proxies.client(request.head());
    let within_rate = |caller| {
        if is_revoking(&request, &caller) {
            Ok(caller)
        } else {
            context.auth.count_request(&caller).map(|()| caller)
        }
    };
    match context.auth.sign_in(authorization, client).await.and_then(within_rate) {
        Ok(caller) => {
            request.extensions_mut().insert(caller);
            Ok(next.call(request).await?.map_into_boxed_body())
        }
        Err(problem) => Ok(request.error_response(problem)),
    }
}
