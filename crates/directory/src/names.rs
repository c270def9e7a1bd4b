//! Between domains and the names that people know them by.

use firn_access::{Action, Actor, Denied, Resource};
use firn_api::Problem;
use firn_core::domain::{HostName, HostNameError, Ownership};
use firn_core::image::IMAGES_PATH;
use firn_core::{Destination, Domain, LinkKey};
use firn_store::StoreError;
use url::Position;

use crate::{Directory, PublicUrl};

#[derive(Debug, thiserror::Error)]
pub enum ResolveError {
    #[error(transparent)]
    NotAHost(#[from] HostNameError),
    #[error("{0} is not registered; add it with `firn domains add {0}` or POST /api/v1/domains")]
    Unregistered(HostName),
    #[error(transparent)]
    Denied(#[from] Denied),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl ResolveError {
    /// For a request that names the domain in `field`.
    pub fn in_field(self, field: &str) -> Problem {
        match self {
            Self::NotAHost(_) => Problem::invalid(field, self),
            Self::Unregistered(_) => Problem::invalid(field, self).with_code("unknown_domain"),
            Self::Denied(denied) => denied.into(),
            Self::Store(error) => error.into(),
        }
    }
}

impl Directory {
    pub fn public_url(&self) -> &PublicUrl {
        &self.public_url
    }

    /// The domain that this host name stands for, if any. A registered name comes before the public URL's, so that
    /// its links stay within reach if the public URL moves onto it.
    pub fn find_domain(&self, name: &HostName) -> Option<Domain> {
        if self.snapshot().domains.contains_key(name) {
            Some(Domain::Named(name.clone()))
        } else {
            (name.as_str() == self.public_url.host()).then_some(Domain::Default)
        }
    }

    /// The domain that a caller names; none named is the default one. It may be a removed domain.
    pub async fn resolve(&self, name: Option<&str>) -> Result<Domain, ResolveError> {
        let Some(name) = name.filter(|name| !name.is_empty()) else { return Ok(Domain::Default) };
        let name: HostName = name.parse()?;
        if self.find_domain(&name).is_none() {
            // Another process may have registered it a moment ago.
            self.catch_up().await?;
        }
        self.find_domain(&name).ok_or(ResolveError::Unregistered(name))
    }

    /// [`Directory::resolve`], for a request that names the domain in `field`.
    pub async fn domain_named(&self, field: &str, name: Option<&str>) -> Result<Domain, Problem> {
        self.resolve(name).await.map_err(|error| error.in_field(field))
    }

    /// [`Directory::resolve`] for an actor who is about to do `action` there. To them, another workspace's domain is
    /// one that was never registered.
    pub async fn resolve_for(
        &self,
        actor: &Actor,
        action: Action,
        name: Option<&str>,
    ) -> Result<Domain, ResolveError> {
        let domain = self.resolve(name).await?;
        match (self.may(actor, action, &domain), domain) {
            (Err(Denied::Hidden), Domain::Named(name)) => Err(ResolveError::Unregistered(name)),
            (outcome, domain) => Ok(outcome.map(|()| domain)?),
        }
    }

    /// [`Actor::may`] for a domain. One that is not registered would become the actor's.
    pub fn may(&self, actor: &Actor, action: Action, domain: &Domain) -> Result<(), Denied> {
        let unregistered = Ownership::of(Some(actor.workspace().clone()));
        actor.may(
            action,
            Resource::Domain(domain, self.snapshot().owners().get(domain).unwrap_or(&unregistered)),
        )
    }

    /// All on which `actor` may do `action`, removed ones too.
    pub fn domains_for(&self, actor: &Actor, action: Action) -> Vec<Domain> {
        let snapshot = self.snapshot();
        let reached = snapshot
            .owners()
            .iter()
            .filter(|(domain, owner)| actor.may(action, Resource::Domain(domain, owner)).is_ok());
        reached.map(|(domain, _)| domain.clone()).collect()
    }

    /// If `destination` leads to this server: the domain, and the path as a visit has it, with no leading slash.
    pub fn place_of(&self, destination: &Destination) -> Option<(Domain, String)> {
        let url = destination.to_url().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        let authority = url[Position::BeforeHost..Position::AfterPort].trim_end_matches('.');
        let domain = self.snapshot().domain_for(authority, &self.public_url).domain.clone();
        let base = match domain {
            Domain::Default => {
                Some(self.public_url.path()).filter(|_| authority == self.public_url.authority())?
            }
            Domain::Named(_) => "",
        };
        let path = url.path().strip_prefix(base)?;
        Some((domain, path.strip_prefix('/').or(path.is_empty().then_some(""))?.to_owned()))
    }

    /// As the API shows it.
    pub fn domain_name<'a>(&'a self, domain: &'a Domain) -> &'a str {
        match domain {
            Domain::Default => self.public_url.authority(),
            Domain::Named(name) => name.as_str(),
        }
    }

    /// With no final slash.
    pub fn base_url(&self, domain: &Domain) -> String {
        match domain {
            Domain::Default => self.public_url.to_string(),
            Domain::Named(name) => format!("https://{name}"),
        }
    }

    /// Where an uploaded image is served.
    pub fn image_url(&self, domain: &Domain, name: &str) -> String {
        format!("{}/{IMAGES_PATH}{name}", self.base_url(domain))
    }

    pub fn short_url(&self, key: &LinkKey) -> String {
        format!("{}/{}", self.base_url(&key.domain), key.code.as_path())
    }
}
