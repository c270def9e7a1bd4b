//! Who is calling, as a handler's first argument.

use std::future::{Ready, ready};
use std::ops::Deref;
use std::sync::Arc;
use std::time::Instant;

use actix_web::dev::Payload;
use actix_web::{FromRequest, HttpMessage, HttpRequest};
use firn_core::Domain;
use firn_core::key::{ApiKey, Scope};

use crate::Problem;

/// A valid key.
#[derive(Debug, Clone)]
pub struct Caller {
    pub(super) key: Arc<ApiKey>,
    /// When the key was last seen to exist.
    pub(super) since: Instant,
}

/// A key with the `read` scope, or more.
pub struct Reader(pub Caller);
/// A key with the `write` scope, or more.
pub struct Writer(pub Caller);
/// A key with the `admin` scope that is not held to some domains.
pub struct Admin(pub Caller);

impl Caller {
    pub(super) fn new(key: Arc<ApiKey>) -> Self {
        Self { key, since: Instant::now() }
    }

    pub fn require(&self, scope: Scope) -> Result<(), Problem> {
        let refusal =
            || Problem::forbidden("missing_scope", format!("this key lacks the `{}` scope", scope.as_str()));
        self.allows(scope).then_some(()).ok_or_else(refusal)
    }

    pub fn require_domain(&self, domain: &Domain) -> Result<(), Problem> {
        let refusal = || Problem::forbidden("other_domain", "this key is held to other domains");
        self.reaches(domain).then_some(()).ok_or_else(refusal)
    }

    /// The domains that a list or a report covers: the one asked for, or else all that the key reaches. `None` is
    /// every domain.
    pub fn domains_for(&self, asked: Option<Domain>) -> Result<Option<Vec<Domain>>, Problem> {
        match asked {
            Some(domain) => self.require_domain(&domain).map(|()| Some(vec![domain])),
            None => Ok(self.domains.clone()),
        }
    }

    pub fn require_admin(&self) -> Result<(), Problem> {
        self.require(Scope::Admin).and_then(|()| self.require_every_domain())
    }

    /// What concerns the whole server would let a key that is held to some domains reach the others.
    pub fn require_every_domain(&self) -> Result<(), Problem> {
        let refusal =
            || Problem::forbidden("other_domain", "this concerns every domain, and this key is held to some");
        self.domains.is_none().then_some(()).ok_or_else(refusal)
    }

    fn of(request: &HttpRequest, check: impl Fn(&Self) -> Result<(), Problem>) -> Result<Self, Problem> {
        let caller = request.extensions().get::<Self>().cloned();
        let caller =
            caller.ok_or_else(|| Problem::unauthorized("missing_key", "this route needs an API key"))?;
        check(&caller).map(|()| caller)
    }
}

impl Deref for Caller {
    type Target = ApiKey;
    fn deref(&self) -> &ApiKey {
        &self.key
    }
}

impl FromRequest for Reader {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;
    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Caller::of(request, |caller| caller.require(Scope::Read)).map(Self))
    }
}

impl FromRequest for Writer {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;
    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Caller::of(request, |caller| caller.require(Scope::Write)).map(Self))
    }
}

impl FromRequest for Admin {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;
    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Caller::of(request, Caller::require_admin).map(Self))
    }
}
