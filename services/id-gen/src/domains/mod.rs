//! The operations on domains.

mod identity;

use std::sync::Arc;

use bytes::Bytes;
use firn_access::{Action, Actor, Denied, Resource};
use firn_core::domain::{DomainRecord, HostName, Identity, OwnedDomain, Ownership};
use firn_core::field::Field;
use firn_core::workspace::WorkspaceRecord;
use firn_core::{Domain, UnixMillis, Workspace};
use firn_directory::Directory;
use firn_store::Swap;
use firn_store::links::LinkStore;
use firn_store::registry::Registry;
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::audit::{Audit, By};
use crate::destinations::Destinations;
use crate::error::{Failure, Invalid, from_failures};
use crate::images::{self, Purpose};
use crate::loops::Loops;

/// Every process holds them all.
const MAX_DOMAINS: usize = 10_000;

#[derive(Clone)]
pub(crate) struct Domains {
    pub links: Arc<dyn LinkStore>,
    pub registry: Registry,
    pub directory: Arc<Directory>,
    pub destinations: Destinations,
    pub audit: Audit,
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
    /// Gives the domain to a workspace, or with `null` shares it with all. Only a server's admin may.
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    pub workspace: Field<String>,
    /// Visitors' pages show it in place of the host.
    #[serde(default)]
    #[schema(value_type = Option<String>, max_length = 100)]
    pub brand_name: Field<String>,
    /// Served at `/.well-known/apple-app-site-association`.
    #[serde(default)]
    #[schema(value_type = Option<Object>)]
    pub apple_app_site_association: Field<Value>,
    /// Served at `/.well-known/assetlinks.json`.
    #[serde(default)]
    #[schema(value_type = Option<Vec<Object>>)]
    pub asset_links: Field<Value>,
    /// The name of an image that is stored.
    #[serde(skip)]
    pub logo: Field<String>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum DomainError {
    #[error("{0} is not one of the domains")]
    NotFound(String),
    #[error("{0} is already one of the domains")]
    Exists(HostName),
    #[error("the default domain cannot be removed; it follows --public-url")]
    IsDefault,
    #[error("older replicas would ignore whose a domain is: once none runs, run `firn migrate --finish`")]
    UpgradeUnfinished,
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
            !record.removed && self.directory.may(actor, Action::ReadDomains, &record.domain).is_ok()
        };
        Ok(snapshot.domains.values().chain([&snapshot.default_domain]).filter(is_shown).cloned().collect())
    }

    pub async fn get(&self, actor: &Actor, name: &str) -> Result<DomainRecord, DomainError> {
        self.directory.catch_up().await?;
        let snapshot = self.directory.snapshot();
        let record = match name.parse().ok().and_then(|name| self.directory.find_domain(&name)) {
            Some(Domain::Default) => Some(&snapshot.default_domain),
            Some(Domain::Named(name)) => snapshot.registered(name.as_str()),
            None => None,
        };
        match record
            .map(|record| self.directory.may(actor, Action::ReadDomains, &record.domain).map(|()| record))
        {
            None | Some(Err(Denied::Hidden)) => Err(DomainError::NotFound(name.into())),
            Some(outcome) => Ok(outcome?.clone()),
        }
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
        // Until it is registered, this name's visitors reach the domain without `www.`.
        if let Some(bare) = name
            .as_str()
            .strip_prefix("www.")
            .and_then(|bare| self.directory.find_domain(&bare.parse().ok()?))
            && self.directory.may(actor, Action::ManageDomains, &bare).is_err()
        {
            return Err(DomainError::Exists(name));
        }
        let add = |record: &mut DomainRecord| {
            std::mem::take(&mut record.removed).then_some(()).ok_or_else(|| DomainError::Exists(name.clone()))
        };
        match self.write(actor, Domain::Named(name.clone()), "domain.added", fields, add).await {
            Err(DomainError::Denied(Denied::Hidden)) => Err(DomainError::Exists(name)),
            outcome => outcome,
        }
    }

    pub async fn edit(
        &self,
        actor: &Actor,
        name: &str,
        fields: DomainFields,
    ) -> Result<DomainRecord, DomainError> {
        let domain = self.get(actor, name).await?.domain;
        self.write(actor, domain, "domain.edited", fields, |_| Ok(())).await
    }

    /// `None` takes the logo off.
    pub async fn set_logo(
        &self,
        actor: &Actor,
        name: &str,
        file: Option<Bytes>,
    ) -> Result<DomainRecord, DomainError> {
        self.directory.may(actor, Action::ManageDomains, &self.get(actor, name).await?.domain)?;
        let logo = match file {
            Some(file) => {
                Field::Value(images::store::<DomainError>(&self.registry, actor, Purpose::Logo, file).await?)
            }
            None => Field::Null,
        };
        self.edit(actor, name, DomainFields { logo, ..DomainFields::default() }).await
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
        self.write(actor, domain, "domain.removed", DomainFields::default(), remove).await.map(drop)
    }

    /// `change` sees a domain that was never registered as a removed one.
    async fn write(
        &self,
        actor: &Actor,
        domain: Domain,
        action: &str,
        fields: DomainFields,
        change: impl Fn(&mut DomainRecord) -> Result<(), DomainError>,
    ) -> Result<DomainRecord, DomainError> {
        loop {
            let stored = self.registry.get::<OwnedDomain>(domain.as_stored()).await?;
            let (revision, old) = match stored {
                Some(stored) => (Some(stored.revision), stored.record),
                None => (None, self.unregistered(actor, &domain)?),
            };
            let (mut new, before) = (old.clone(), old.ownership());
            actor.may(Action::ManageDomains, Resource::Domain(&domain, &before))?;
            change(&mut new.record)?;
            self.apply(fields.clone(), &mut new.record)?;
            identity::apply(fields.clone(), &mut new.identity)?;
            if let Some(field) = identity::changes(&old.identity, &new.identity).next()
                && self.registry.upgrade_is_unfinished().await?
            {
                return Err(Invalid::too_new(field).into());
            }
            if let Some(workspace) = self.new_owner(actor, &fields.workspace, &before).await? {
                let was_usable = revision.is_some() || domain == Domain::Default;
                new.ownership = Some(Ownership { workspace, changed_hands: was_usable });
            }
            let (store, destinations) = (&*self.links, &self.destinations);
            let loops = Loops { store, destinations, links: Default::default(), domain: Some(&new.record) };
            if let Some(circle) = loops.of_domain(&new.record).await? {
                return Err(circle.into());
            }
            if self.registry.put(revision, &new).await? == Swap::Done {
                self.directory.announce().await;
                self.record(actor, action, &old, &new).await?;
                return Ok(new.record);
            }
        }
    }

    fn unregistered(&self, actor: &Actor, domain: &Domain) -> Result<OwnedDomain, DomainError> {
        if self.directory.snapshot().domains.len() >= MAX_DOMAINS {
            return Err(DomainError::TooMany);
        }
        let (removed, created_at) = (*domain != Domain::Default, UnixMillis::now());
        let record = DomainRecord { domain: domain.clone(), created_at, removed, ..DomainRecord::default() };
        let own = Some(actor.workspace().clone()).filter(|workspace| removed && !workspace.is_default());
        let ownership = own.map(|workspace| Ownership::of(Some(workspace)));
        Ok(OwnedDomain { record, ownership, identity: Identity::default() })
    }

    /// `None` if it stays whose it is.
    async fn new_owner(
        &self,
        actor: &Actor,
        asked: &Field<String>,
        now: &Ownership,
    ) -> Result<Option<Option<Workspace>>, DomainError> {
        let invalid = |cause: &dyn ToString| Invalid::new("workspace", cause.to_string());
        let wanted = asked
            .value()
            .map(|name| name.parse::<Workspace>())
            .transpose()
            .map_err(|error| invalid(&error))?;
        if *asked == Field::Absent || wanted == now.workspace {
            return Ok(None);
        }
        actor.may(Action::ManageWorkspaces, Resource::Server)?;
        if self.registry.upgrade_is_unfinished().await? {
            return Err(DomainError::UpgradeUnfinished);
        }
        if let Some(name) = wanted.as_ref().filter(|name| !name.is_default())
            && self.registry.get::<WorkspaceRecord>(name.as_str()).await?.is_none()
        {
            return Err(invalid(&format!("there is no workspace {name}")).into());
        }
        Ok(Some(wanted))
    }

    /// In the log of whoever had the domain, and of whoever has it now. A shared one's is that of `default`.
    async fn record(
        &self,
        actor: &Actor,
        action: &str,
        old: &OwnedDomain,
        new: &OwnedDomain,
    ) -> Result<(), DomainError> {
        let (before, after) = (old.ownership().workspace, new.ownership().workspace);
        let changed = [
            ("root_url", old.record.root_url != new.record.root_url),
            ("not_found_url", old.record.not_found_url != new.record.not_found_url),
            ("forward_not_found", old.record.forward_not_found != new.record.forward_not_found),
            ("workspace", before != after),
        ];
        let changed = changed.into_iter().filter_map(|(field, differs)| differs.then_some(field));
        let fields: Vec<_> = changed.chain(identity::changes(&old.identity, &new.identity)).collect();
        let mut logs = Vec::from([before, after].map(Option::unwrap_or_default));
        logs.dedup();
        let (by, name) = (By::actor(actor), self.directory.domain_name(&new.record.domain));
        let entries: Vec<_> =
            logs.iter().map(|log| by.within(log).did(action, name, json!({ "fields": fields }))).collect();
        Ok(self.audit.record(entries).await?)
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
