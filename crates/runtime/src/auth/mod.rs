//! API keys. Nothing below `/api/v1` is reached without one, and a handler's signature says which scope it needs.

mod caller;

use std::collections::HashSet;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::header::AUTHORIZATION;
use actix_web::middleware::Next;
use actix_web::{HttpMessage, web};
use firn_core::key::{ApiKey, Scope};
use firn_core::{Id, UnixMillis, base62};
use firn_store::registry::Registry;
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

pub use caller::{Admin, Caller, Reader, Writer};

use crate::attempts::{Attempts, network_of};
use crate::directory::Directory;
use crate::settings::ServerSettings;
use crate::{Context, Problem};

/// In the data folder.
pub const ADMIN_KEY_FILE: &str = "admin.key";

const SECRET_PREFIX: &str = "firn_";
const SECRET_DIGITS: usize = 40;
/// An older copy of the keys might still hold a revoked one.
const KEYS_TRUSTED_FOR: Duration = Duration::from_secs(55);
const MAX_ADMIN_NETWORKS: usize = 10_000;

pub fn new_secret() -> String {
    let digits = (0..SECRET_DIGITS).map(|_| char::from(base62::ALPHABET[rand::random_range(0..62)]));
    SECRET_PREFIX.chars().chain(digits).collect()
}

pub fn hash_secret(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}

pub struct Authenticator {
    admin: Option<Arc<ApiKey>>,
    /// Where the admin key has come from. It goes on working there while others at that address guess.
    admin_networks: Mutex<HashSet<Option<IpAddr>>>,
    directory: Arc<Directory>,
    registry: Registry,
    sign_ins: Attempts,
    /// Its keys are those that were valid at some time, so it needs no sweeping.
    requests: DefaultKeyedRateLimiter<Id>,
}

impl Authenticator {
    pub(crate) fn new(
        settings: &ServerSettings,
        admin: Option<&str>,
        directory: Arc<Directory>,
        registry: Registry,
    ) -> Self {
        let admin = admin.map(|secret| ApiKey {
            id: Id::from_bits(0),
            name: "admin".into(),
            hash: hash_secret(secret),
            scopes: vec![Scope::Admin],
            domains: None,
            created_at: UnixMillis(0),
            expires_at: None,
        });
        Self {
            admin: admin.map(Arc::new),
            admin_networks: Mutex::default(),
            directory,
            registry,
            sign_ins: Attempts::per_minute(settings.sign_in_limit.get()),
            requests: DefaultKeyedRateLimiter::keyed(Quota::per_minute(settings.rate_limit)),
        }
    }

    /// `authorization` is the header's whole value. It counts against the key's rate limit.
    pub async fn authenticate(
        &self,
        authorization: Option<&[u8]>,
        client: Option<IpAddr>,
    ) -> Result<Caller, Problem> {
        let secret = authorization
            .and_then(|value| str::from_utf8(value).ok()?.trim().split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, secret)| secret.trim())
            .ok_or_else(|| {
                Problem::unauthorized("missing_key", "send an API key as `Authorization: Bearer KEY`")
            })?;
        let key = self.identify(secret, client.map(network_of)).await?;
        if let Some(end) = key.expires_at.filter(|&end| end <= UnixMillis::now()) {
            return Err(Problem::unauthorized("expired_key", format!("this API key expired at {end}")));
        }
        self.requests.check_key(&key.id).map_err(|denied| {
            let wait = denied.wait_time_from(self.requests.clock().now());
            Problem::rate_limited(
                "this key has made more requests in a minute than --rate-limit allows",
                wait,
            )
        })?;
        Ok(Caller(key))
    }

    /// Only hashes are compared, so timing says nothing about a secret.
    async fn identify(&self, secret: &str, network: Option<IpAddr>) -> Result<Arc<ApiKey>, Problem> {
        let hash = hash_secret(secret);
        let admin = self.admin.as_ref().filter(|admin| admin.hash == hash);
        // A stored key is too random to guess, so it passes the limit. The operator may have chosen the admin key.
        let known = match admin {
            Some(admin) => self.admin_networks.lock().contains(&network).then(|| admin.clone()),
            None => {
                let snapshot = self.directory.snapshot();
                snapshot.keys.get(&hash).filter(|_| snapshot.read_at.elapsed() < KEYS_TRUSTED_FOR).cloned()
            }
        };
        if let Some(key) = known {
            return Ok(key);
        }
        self.sign_ins
            .begin(network, Instant::now())
            .map_err(|wait| Problem::rate_limited("too many wrong API keys came from this address", wait))?;
        let key = match admin {
            Some(admin) => {
                let mut networks = self.admin_networks.lock();
                if networks.len() < MAX_ADMIN_NETWORKS {
                    networks.insert(network);
                }
                Ok(Some(admin.clone()))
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
        key?.ok_or_else(|| Problem::unauthorized("invalid_key", "this API key is not known, or was revoked"))
    }
}

pub(crate) async fn require_key(
    context: web::Data<Context>,
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse> {
    let authorization = request.headers().get(AUTHORIZATION).map(|value| value.as_bytes());
    let client = context.settings.trusted_proxies.client(request.head());
    match context.auth.authenticate(authorization, client).await {
        Ok(caller) => {
            request.extensions_mut().insert(caller);
            Ok(next.call(request).await?.map_into_boxed_body())
        }
        Err(problem) => Ok(request.error_response(problem)),
    }
}
