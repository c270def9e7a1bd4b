//! Making and listing workspaces.

use firn_access::{Action, Actor, Resource};
use firn_core::workspace::{Role, WorkspaceRecord};
use firn_core::{UnixMillis, Workspace};
use firn_store::Swap;
use serde_json::json;

use super::{People, PeopleError};
use crate::audit::By;
use crate::error::Invalid;

impl People {
    /// Each with the actor's role. A server's admin also sees the names of those that they are not in.
    pub async fn workspaces(&self, actor: &Actor) -> Result<Vec<(Workspace, Option<Role>)>, PeopleError> {
        let names: Vec<_> = if actor.may(Action::ManageWorkspaces, Resource::Server).is_ok() {
            let records = self.registry.all::<WorkspaceRecord>().await?;
            records.into_iter().map(|record| record.name).chain([Workspace::DEFAULT]).collect()
        } else if let Some((person, _)) = actor.session() {
            person.memberships.iter().map(|membership| membership.workspace.clone()).collect()
        } else {
            vec![actor.workspace().clone()]
        };
        Ok(names
            .into_iter()
            .map(|name| (name.clone(), actor.within(&name).map(|there| there.role())))
            .collect())
    }

    /// A person who makes one is its first admin.
    pub async fn create_workspace(
        &self,
        actor: &Actor,
        name: &str,
    ) -> Result<(Workspace, Option<Role>), PeopleError> {
        actor.may(Action::ManageWorkspaces, Resource::Server)?;
        let name: Workspace = name.parse().map_err(|error| Invalid::new("name", error))?;
        self.require_finished_upgrade().await?;
        let by = By::server_admin(actor);
        if !self.add_workspace(&by, &name).await? {
            return Err(PeopleError::WorkspaceExists(name));
        }
        let Some((person, _)) = actor.session() else {
            return Ok((name, actor.is_admin_key().then_some(Role::Admin)));
        };
        self.change_roles(&by, person.id, |person| {
            // They may have been removed since the request began.
            if person.role_in(&Workspace::DEFAULT) == Some(Role::Admin) {
                person.change_membership(&name, UnixMillis::now(), |its| its.given = Some(Role::Admin));
            }
            Ok(())
        })
        .await?;
        Ok((name, Some(Role::Admin)))
    }

    /// Says whether it is new.
    pub(super) async fn add_workspace(&self, by: &By, name: &Workspace) -> Result<bool, PeopleError> {
        let record = WorkspaceRecord { name: name.clone(), created_at: UnixMillis::now() };
        if name.is_default() || self.registry.put(None, &record).await? == Swap::Stale {
            return Ok(false);
        }
        self.audit.record([by.within(&Workspace::DEFAULT).did("workspace.created", name, json!({}))]).await?;
        Ok(true)
    }
}
