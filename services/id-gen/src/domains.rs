//! The operations on domains.

use std::sync::Arc;

use firn_access::{Action, Actor, Denied, Resource};
use firn_core::domain::{DomainRecord, HostName};
use firn_core::field::Field;
use firn_core::{Domain, UnixMillis};
use firn_directory::Directory;
use firn_store::Swap;
use firn_store::links::LinkStore;
use firn_store::registry::Registry;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::destinations::Destinations;
use crate::error::{Failure, Invalid, from_failures};
use crate::loops::Loops;

/// Every process holds them all.
const MAX_DOMAINS: usize = 10_000;

#[derive(Clone)]
pub(crate) struct Domains {
    pub links: Arc<dyn LinkStore>,
    pub registry: Registry,
    pub directory: Arc<Directory>,
    pub destinations: Destinations,
}

/// Only the fields that are sent change. `null` clears one.
#[derive(Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DomainFields {
    /// Where `/` leads.
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    pub root_url: Field<String>,
    /// Where unknown codes lead.
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    pub not_found_url: Field<String>,
    /// Appends the unknown path and its query to `not_found_url`, for an old shortener to answer.
    #[serde(default)]
    #[schema(value_type = Option<bool>)]
    pub forward_not_found: Field<bool>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum DomainError {
    #[error("{0} is not one of the domains")]
    NotFound(String),
    #[error("{0} is already one of the domains")]
    Exists(HostName),
    #[error("the default domain cannot be removed; it follows --public-url")]
    IsDefault,
    #[error("a server holds at most {MAX_DOMAINS} domains")]
    TooMany,
    #[error(transparent)]
    Denied(#[from] Denied),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Failed(Failure),
}

from_failures!(DomainError);

impl Domains {
    /// Those in use that the actor reaches, in no order.
    pub async fn list(&self, actor: &Actor) -> Result<Vec<DomainRecord>, DomainError> {
        self.directory.catch_up().await?;
        let snapshot = self.directory.snapshot();
        let is_shown = |record: &&DomainRecord| {
            !record.removed && actor.may(Action::ReadDomains, Resource::Domain(&record.domain)).is_ok()
        };
        Ok(snapshot.domains.values().chain([&snapshot.default_domain]).filter(is_shown).cloned().collect())
    }

    pub async fn get(&self, actor: &Actor, name: &str) -> Result<DomainRecord, DomainError> {
        self.directory.catch_up().await?;
        let snapshot = self.directory.snapshot();
        let record = match name.parse().ok().and_then(|name| self.directory.find_domain(&name)) {
            Some(Domain::Default) => Some(&snapshot.default_domain),
            Some(Domain::Named(name)) => snapshot.domains.get(&name).filter(|record| !record.removed),
            None => None,
        };
        let record = record.ok_or_else(|| DomainError::NotFound(name.into()))?;
        actor.may(Action::ReadDomains, Resource::Domain(&record.domain))?;
        Ok(record.clone())
    }

    /// One that was removed comes back, with its links and with the targets that `fields` leaves alone.
    pub async fn add(
        &self,
        actor: &Actor,
        name: HostName,
        fields: DomainFields,
    ) -> Result<DomainRecord, DomainError> {
        if self.directory.find_domain(&name) == Some(Domain::Default) {
            return Err(DomainError::Exists(name));
        }
        self.write(actor, Domain::Named(name.clone()), |record| {
            if !std::mem::take(&mut record.removed) {
                return Err(DomainError::Exists(name.clone()));
            }
            Ok(self.apply(fields.clone(), record)?)
        })
        .await
    }

    pub async fn edit(
        &self,
        actor: &Actor,
        name: &str,
        fields: DomainFields,
    ) -> Result<DomainRecord, DomainError> {
        let domain = self.get(actor, name).await?.domain;
        self.write(actor, domain, |record| Ok(self.apply(fields.clone(), record)?)).await
    }

    pub async fn remove(&self, actor: &Actor, name: &str) -> Result<(), DomainError> {
        let domain = self.get(actor, name).await?.domain;
        if domain == Domain::Default {
            return Err(DomainError::IsDefault);
        }
        let remove = |record: &mut DomainRecord| {
            record.removed = true;
            Ok(())
        };
        self.write(actor, domain, remove).await.map(drop)
    }

    /// `change` sees a domain that was never registered as a removed one.
    async fn write(
        &self,
        actor: &Actor,
        domain: Domain,
        change: impl Fn(&mut DomainRecord) -> Result<(), DomainError>,
    ) -> Result<DomainRecord, DomainError> {
        actor.may(Action::ManageDomains, Resource::Domain(&domain))?;
        loop {
            let (revision, mut record) = match self.registry.get(domain.as_stored()).await? {
                Some(stored) => (Some(stored.revision), stored.record),
                None if self.directory.snapshot().domains.len() >= MAX_DOMAINS => {
                    return Err(DomainError::TooMany);
                }
                None => {
                    let (removed, created_at) = (domain != Domain::Default, UnixMillis::now());
                    (
                        None,
                        DomainRecord {
                            domain: domain.clone(),
                            created_at,
                            removed,
                            ..DomainRecord::default()
                        },
                    )
                }
            };
            change(&mut record)?;
            let loops = Loops {
                store: &*self.links,
                destinations: &self.destinations,
                links: Default::default(),
                domain: Some(&record),
            };
            if let Some(circle) = loops.of_domain(&record).await? {
                return Err(circle.into());
            }
            if self.registry.put(revision, &record).await? == Swap::Done {
                self.directory.announce().await;
                return Ok(record);
            }
        }
    }

    fn apply(&self, fields: DomainFields, record: &mut DomainRecord) -> Result<(), Invalid> {
        let target = |field, text: String| {
            let destination = self.destinations.parse(field, &text)?;
            self.destinations.check(field, &destination).map(|()| destination)
        };
        fields.root_url.try_map(|text| target("root_url", text))?.store_in(&mut record.root_url);
        fields
            .not_found_url
            .try_map(|text| target("not_found_url", text))?
            .store_in(&mut record.not_found_url);
        fields.forward_not_found.store_or(&mut record.forward_not_found, false);
        Ok(())
    }
}
