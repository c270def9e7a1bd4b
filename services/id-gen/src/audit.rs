//! Writes and reads the audit log. An entry is stored after its change and before the answer, so every change that was
//! acknowledged has one.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use firn_access::{Action, Actor, Denied, Resource};
use firn_core::audit::AuditEntry;
use firn_core::person::Person;
use firn_core::{Id, UnixMillis, Workspace};
use firn_store::StoreError;
use firn_store::audit::{AuditLog, AuditQuery, Cursor};
use serde_json::Value;

use crate::error::{Failure, from_failures};

#[derive(Clone)]
pub(crate) struct Audit(pub AuditLog);

/// Who an entry names, and whose log it goes in.
#[derive(Clone)]
pub(crate) struct By {
    workspace: Workspace,
    id: Id,
    name: String,
    kind: &'static str,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum AuditError {
    #[error(transparent)]
    Denied(#[from] Denied),
    #[error(transparent)]
    Failed(Failure),
}

from_failures!(AuditError);

impl By {
    pub fn actor(actor: &Actor) -> Self {
        let kind = if actor.session().is_some() { "person" } else { "key" };
        Self { workspace: actor.workspace().clone(), id: actor.id(), name: actor.name().into(), kind }
    }

    /// For what concerns every workspace, which goes in the log of `default`.
    pub fn server_admin(actor: &Actor) -> Self {
        Self::actor(actor).within(&Workspace::DEFAULT)
    }

    pub fn person(person: &Person) -> Self {
        Self { workspace: Workspace::DEFAULT, id: person.id, name: person.label().into(), kind: "person" }
    }

    /// For what the server does by itself.
    pub fn firn(workspace: &Workspace) -> Self {
        Self { workspace: workspace.clone(), id: Id::from_bits(0), name: "Firn".into(), kind: "server" }
    }

    pub fn within(&self, workspace: &Workspace) -> Self {
        Self { workspace: workspace.clone(), ..self.clone() }
    }

    /// `details` is an object.
    pub fn did(&self, action: &str, subject: impl ToString, details: Value) -> AuditEntry {
        static COUNT: AtomicI64 = AtomicI64::new(0);
        // The count orders this process's entries, and the random part keeps them apart from another's.
        let serial = (COUNT.fetch_add(1, Relaxed) << 32 | i64::from(rand::random::<u32>())) & i64::MAX;
        AuditEntry {
            workspace: self.workspace.clone(),
            at: UnixMillis::now(),
            serial,
            by: self.name.clone(),
            by_id: self.id,
            by_kind: self.kind.into(),
            action: action.into(),
            subject: subject.to_string(),
            details: if let Value::Object(details) = details { details } else { Default::default() },
        }
    }
}

impl Audit {
    /// For a change that was made. So a failure never tells the caller that nothing was.
    pub async fn record(&self, entries: impl Into<Vec<AuditEntry>>) -> Result<(), StoreError> {
        let entries = entries.into();
        if entries.is_empty() {
            return Ok(());
        }
        self.0.append(entries).await.map_err(|error| StoreError::Unknown(error.into()))
    }

    /// For what a person does to their own account, which each of their workspaces hears of.
    pub async fn record_own(&self, person: &Person, action: &str, details: Value) -> Result<(), StoreError> {
        let by = By::person(person);
        let entries = person
            .memberships
            .iter()
            .map(|its| by.within(&its.workspace).did(action, person.label(), details.clone()));
        self.record(entries.collect::<Vec<_>>()).await
    }

    /// Newest first.
    pub async fn page(
        &self,
        actor: &Actor,
        query: &AuditQuery,
        cursor: Option<Cursor>,
        limit: usize,
    ) -> Result<(Vec<AuditEntry>, Option<Cursor>), AuditError> {
        actor.may(Action::ReadAudit, Resource::Workspace)?;
        Ok(self.0.page(actor.workspace(), query, cursor, limit).await?)
    }
}
