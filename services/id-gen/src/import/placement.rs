//! Which domain a row belongs on, and whether the actor may put it there.

use firn_access::{Action, Resource};
use firn_core::Domain;
use firn_core::domain::HostName;
use firn_import::Draft;

use super::ImportError;
use super::job::Job;
use crate::links::LinkError;

impl Job {
    /// Refuses a domain for all rows before the file is read.
    pub(crate) async fn admit_host(&self, host: &HostName) -> Result<(), ImportError> {
        let directory = &self.links().directory;
        directory.catch_up().await?;
        self.admit_domain(&directory.find_domain(host).unwrap_or(Domain::Named(host.clone())))
    }

    /// It may not be registered yet.
    pub(super) fn domain_of(&self, draft: &Draft) -> Domain {
        let Some(host) = &draft.host else { return Domain::Default };
        let unknown = || if draft.on_default_domain { Domain::Default } else { Domain::Named(host.clone()) };
        self.links().directory.find_domain(host).unwrap_or_else(unknown)
    }

    pub(super) fn is_new(&self, domain: &Domain) -> bool {
        matches!(domain, Domain::Named(host) if self.links().directory.find_domain(host).is_none())
    }

    pub(super) fn admit_domain(&self, domain: &Domain) -> Result<(), ImportError> {
        let name = || self.links().directory.domain_name(domain).to_owned();
        self.links().admit_domain(&self.actor, domain).map_err(|error| match error {
            LinkError::Denied(denied) => ImportError::DomainDenied { domain: name(), denied },
            other => other.into(),
        })?;
        if self.is_new(domain) && self.actor.may(Action::ManageDomains, Resource::Domain(domain)).is_err() {
            return Err(ImportError::CannotRegister(name()));
        }
        Ok(())
    }
}
