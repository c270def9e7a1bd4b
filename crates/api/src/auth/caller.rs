//! Access checks by scope, for services that are written against the first release. Firn's own routes use
//! [`Routes`](crate::Routes) and [`SignedIn`](crate::SignedIn).

#![expect(clippy::disallowed_methods, reason = "these calls ask about a scope or a domain alone")]

use std::future::{Ready, ready};
use std::ops::Deref;

use actix_web::dev::Payload;
use actix_web::{FromRequest, HttpMessage, HttpRequest};
use firn_access::{Actor, Denied};
use firn_core::Domain;
use firn_core::key::{ApiKey, Scope};

use crate::Problem;

/// A valid key. Such a service knows nothing of workspaces or people, so it is only for keys of the default workspace.
#[derive(Debug, Clone)]
pub struct Caller(pub(crate) Actor);

/// A key with the `read` scope, or more.
pub struct Reader(pub Caller);
/// A key with the `write` scope, or more.
pub struct Writer(pub Caller);
/// A key with the `admin` scope that is not held to some domains.
pub struct Admin(pub Caller);

impl Caller {
    pub fn actor(&self) -> &Actor {
        &self.0
    }

    pub fn require(&self, scope: Scope) -> Result<(), Problem> {
        if !self.0.workspace().is_default() {
            return Err(Denied::NotServerAdmin.into());
        }
        Ok(self.allows(scope).then_some(()).ok_or(Denied::MissingScope(scope))?)
    }

    pub fn require_domain(&self, domain: &Domain) -> Result<(), Problem> {
        Ok(self.reaches(domain).then_some(()).ok_or(Denied::OtherDomain)?)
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
        Ok(self.domains.is_none().then_some(()).ok_or(Denied::WholeServer)?)
    }

    pub(crate) fn of(request: &HttpRequest) -> Result<Self, Problem> {
        let caller = request.extensions().get::<Self>().cloned();
        caller.ok_or_else(|| Problem::unauthorized("missing_key", "this route needs an API key"))
    }

    fn checked(request: &HttpRequest, check: impl Fn(&Self) -> Result<(), Problem>) -> Result<Self, Problem> {
        let caller = Self::of(request)?;
        check(&caller).map(|()| caller)
    }
}

impl Deref for Caller {
    type Target = ApiKey;
    fn deref(&self) -> &ApiKey {
        self.0.key()
    }
}

impl FromRequest for Reader {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;
    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Caller::checked(request, |caller| caller.require(Scope::Read)).map(Self))
    }
}

impl FromRequest for Writer {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;
    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Caller::checked(request, |caller| caller.require(Scope::Write)).map(Self))
    }
}

impl FromRequest for Admin {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;
    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Caller::checked(request, Caller::require_admin).map(Self))
    }
}
