//! Which domain a row belongs on, and whether the actor may put it there.

use firn_access::Action;
use firn_core::Domain;
use firn_core::domain::HostName;
use firn_core::visit::decoded;
use firn_import::{Details, Draft};

use super::ImportError;
use super::job::Job;
use super::row::OldAddress;
use crate::links::LinkError;

impl Job {
    /// Refuses a domain for all rows before the file is read.
    pub(crate) async fn admit_host(&self, host: &HostName) -> Result<(), ImportError> {
        let directory = &self.links().directory;
        directory.catch_up().await?;
        self.admit_domain(&directory.find_domain(host).unwrap_or(Domain::Named(host.clone())))
    }

    /// It may not be registered yet.
    pub(super) fn domain_of(&self, host: Option<&HostName>, was_default: bool) -> Domain {
        let directory = &self.links().directory;
        let known = host.and_then(|host| directory.find_domain(host));
        let named = host.filter(|_| !was_default).or(self.default_host.as_ref());
        let by_name =
            |host: &HostName| directory.find_domain(host).unwrap_or_else(|| Domain::Named(host.clone()));
        known.or_else(|| named.map(by_name)).unwrap_or(Domain::Default)
    }

    /// Takes the public URL's own path off a code that came with it, since a proxy takes it off each visit.
    pub(super) fn fit_old_address(
        &self,
        draft: &mut Draft,
        domain: &Domain,
        details: &Details,
    ) -> OldAddress {
        let (Some(path), Some(code)) = (&details.old_path, &mut draft.code) else { return OldAddress::Works };
        let base = if *domain == Domain::Default { self.links().directory.public_url().path() } else { "" };
        let asked = match base.strip_prefix('/') {
            Some(base) => path.strip_prefix(&*decoded(base)).and_then(|rest| rest.strip_prefix('/')),
            None => Some(path.as_str()),
        };
        if let Some(shorter) = asked.filter(|_| code.as_str() == path).and_then(|asked| asked.parse().ok()) {
            *code = shorter;
        }
        let stays =
            details.old_host.as_ref().is_some_and(|host| self.domain_of(Some(host), false) == *domain);
        match asked {
            None if stays => OldAddress::OutOfReach,
            Some(asked) if stays && asked != code.as_str() => OldAddress::OtherPath(asked.into()),
            _ => OldAddress::Works,
        }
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
        if self.is_new(domain)
            && self.links().directory.may(&self.actor, Action::ManageDomains, domain).is_err()
        {
            return Err(ImportError::CannotRegister(name()));
        }
        Ok(())
    }
}
