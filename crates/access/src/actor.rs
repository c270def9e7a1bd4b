//! The one question: may this actor do this, to that?

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use firn_core::key::{ApiKey, Scope};
use firn_core::{Domain, Id, Link, UnixMillis};

/// Someone who has signed in.
#[derive(Debug, Clone)]
pub struct Actor(Arc<Credential>);

#[derive(Debug)]
struct Credential {
    key: ApiKey,
    is_revoked: AtomicBool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    ReadOwnKey,
    ReadLinks,
    WriteLinks,
    ReadReports,
    ReadDomains,
    DecodeIds,
    MintIds,
    ManageTags,
    ManageDomains,
    ManageKeys,
    ManageBlockedHosts,
    ReadWorkers,
}

#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Resource<'a> {
    /// Asks whether the action is allowed anywhere at all.
    Any,
    Link(&'a Link),
    Domain(&'a Domain),
    /// What all domains share.
    Server,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Denied {
    #[error("this key lacks the `{}` scope", .0.as_str())]
    MissingScope(Scope),
    #[error("this key is held to other domains")]
    OtherDomain,
    #[error("this concerns every domain, and this key is held to some")]
    WholeServer,
}

/// Why a key is no good any more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Lapsed {
    #[error("this API key is not known, or was revoked")]
    Revoked,
    #[error("this API key expired at {0}")]
    Expired(UnixMillis),
}

impl Action {
    /// The scope that it needs, and whether it always concerns the whole server.
    fn needs(self) -> (Scope, bool) {
        match self {
            Self::ReadOwnKey | Self::ReadLinks | Self::ReadReports | Self::ReadDomains | Self::DecodeIds => {
                (Scope::Read, false)
            }
            Self::WriteLinks | Self::MintIds => (Scope::Write, false),
            Self::ManageTags => (Scope::Write, true),
            Self::ManageDomains | Self::ManageKeys | Self::ManageBlockedHosts | Self::ReadWorkers => {
                (Scope::Admin, true)
            }
        }
    }
}

impl Actor {
    pub(crate) fn new(key: ApiKey) -> Self {
        Self(Arc::new(Credential { key, is_revoked: AtomicBool::new(false) }))
    }

    #[expect(clippy::disallowed_methods, reason = "this is the one place that decides")]
    pub fn may(&self, action: Action, resource: Resource<'_>) -> Result<(), Denied> {
        let (key, (scope, concerns_server)) = (self.key(), action.needs());
        if !key.allows(scope) {
            return Err(Denied::MissingScope(scope));
        }
        match if concerns_server { Resource::Server } else { resource } {
            Resource::Server if key.domains.is_some() => Err(Denied::WholeServer),
            Resource::Domain(domain) | Resource::Link(Link { domain, .. }) if !key.reaches(domain) => {
                Err(Denied::OtherDomain)
            }
            _ => Ok(()),
        }
    }

    /// Narrows a list or a report before it is read: to the domain that was asked for, or else to all that the actor
    /// reaches. `None` is every domain.
    pub fn domains_for(&self, action: Action, asked: Option<Domain>) -> Result<Option<Vec<Domain>>, Denied> {
        self.may(action, asked.as_ref().map_or(Resource::Any, Resource::Domain))?;
        Ok(asked.map(|domain| vec![domain]).or_else(|| self.key().domains.clone()))
    }

    /// For long work: fails once this process knows that the key was revoked, was replaced or has expired.
    pub fn confirm(&self) -> Result<(), Lapsed> {
        if self.0.is_revoked.load(Relaxed) {
            return Err(Lapsed::Revoked);
        }
        self.key()
            .expires_at
            .filter(|&end| end <= UnixMillis::now())
            .map_or(Ok(()), |end| Err(Lapsed::Expired(end)))
    }

    pub fn id(&self) -> Id {
        self.key().id
    }

    /// What a link's history calls this actor.
    pub fn name(&self) -> &str {
        &self.key().name
    }

    pub fn key(&self) -> &ApiKey {
        &self.0.key
    }

    /// Every copy of this actor sees it.
    pub(crate) fn revoke(&self) {
        self.0.is_revoked.store(true, Relaxed);
    }

    pub(crate) fn is_at_work(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}
