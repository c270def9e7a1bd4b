//! A workspace's members, and the one place where a role is given or taken away.

use firn_access::{Action, Actor, Resource};
use firn_core::person::Person;
use firn_core::workspace::Role;
use firn_core::{Id, UnixMillis, Workspace};
use firn_store::StoreError;
use firn_store::registry::{Member, Record, Registry};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use super::{People, PeopleError};
use crate::audit::By;

const READS: usize = 16;

/// Who is or was a member, by ID or by e-mail address.
pub(crate) async fn find_member(
    registry: &Registry,
    workspace: &Workspace,
    text: &str,
) -> Result<Option<Id>, StoreError> {
    if let Ok(person) = text.parse() {
        let name = Member { workspace: workspace.clone(), person }.name();
        return Ok(registry.get_readable::<Member>(&name).await?.map(|member| member.person));
    }
    let people = if text.contains('@') { ever_members(registry, workspace).await? } else { Vec::new() };
    let namesakes = people.into_iter().filter(|person| person.email.eq_ignore_ascii_case(text));
    Ok(namesakes.max_by_key(|person| person.role_in(workspace).is_some()).map(|person| person.id))
}

async fn ever_members(registry: &Registry, workspace: &Workspace) -> Result<Vec<Person>, StoreError> {
    let members = registry.all_with::<Member>(&format!("{workspace}/")).await?;
    let read = async |member: Member| registry.get_readable::<Person>(&member.person.to_string()).await;
    let people: Vec<_> = stream::iter(members).map(read).buffered(READS).try_collect().await?;
    Ok(people.into_iter().flatten().collect())
}

impl People {
    pub async fn members(&self, actor: &Actor) -> Result<Vec<Person>, PeopleError> {
        actor.may(Action::ManageMembers, Resource::Workspace)?;
        let mut people = ever_members(&self.registry, actor.workspace()).await?;
        people.retain(|person| person.role_in(actor.workspace()).is_some());
        Ok(people)
    }

    pub async fn member(&self, actor: &Actor, id: Id) -> Result<Person, PeopleError> {
        actor.may(Action::ManageMembers, Resource::Workspace)?;
        let found = self.person(id).await?.filter(|person| person.role_in(actor.workspace()).is_some());
        found.ok_or_else(|| PeopleError::no_member(id))
    }

    pub async fn set_role(&self, actor: &Actor, id: Id, role: Role) -> Result<Person, PeopleError> {
        self.member(actor, id).await?;
        if role != Role::Admin {
            self.keep_an_admin(actor, id).await?;
        }
        let workspace = actor.workspace();
        self.change_roles(&By::actor(actor), id, |person| {
            match person.membership(workspace).ok_or_else(|| PeopleError::no_member(id))?.from_groups {
                Some(theirs) if theirs > role => return Err(PeopleError::RoleFromGroups(theirs)),
                // A given role would outlast their groups, so there is one only where it adds something.
                theirs => person.change_membership(workspace, UnixMillis::now(), |its| {
                    its.given = Some(role).filter(|_| theirs != Some(role))
                }),
            }
            Ok(())
        })
        .await
    }

    /// Stops a person from locking their team out by mistake. A key is not stopped, since it stays a way in.
    pub(super) async fn keep_an_admin(&self, actor: &Actor, leaving: Id) -> Result<(), PeopleError> {
        let is_other_admin =
            |person: &Person| person.id != leaving && person.role_in(actor.workspace()) == Some(Role::Admin);
        if actor.id() == leaving && !self.members(actor).await?.iter().any(is_other_admin) {
            return Err(PeopleError::LastAdmin);
        }
        Ok(())
    }

    /// Applies `change`, holds the person's keys to their new roles, and records what became of each.
    pub(super) async fn change_roles(
        &self,
        by: &By,
        id: Id,
        change: impl Fn(&mut Person) -> Result<(), PeopleError>,
    ) -> Result<Person, PeopleError> {
        let now = self.person(id).await?.ok_or_else(|| PeopleError::no_member(id))?;
        let mut planned = now.clone();
        change(&mut planned)?;
        // First, so that a crash leaves no member unlisted and no key with more rights than its owner.
        for (workspace, from, to) in role_changes(&now, &planned) {
            match from {
                None => self.registry.set(&Member { workspace, person: id }).await?,
                Some(_) if to < from => self.keys.hold_to_role(by, &workspace, id, to).await?,
                Some(_) => {}
            }
        }
        let (before, after) = self.update(id, change).await?;
        for (workspace, from, to) in role_changes(&before, &after) {
            if to < from {
                // Again, for a key that they made meanwhile.
                self.keys.hold_to_role(by, &workspace, id, to).await?;
                self.withdraw_invitations(by, &workspace, &after).await?;
            }
            let (action, details) = match (from, to) {
                (None, _) => ("member.joined", json!({ "id": id, "role": to })),
                (_, None) => ("member.removed", json!({ "id": id, "role": from })),
                _ => ("member.role_changed", json!({ "id": id, "from": from, "to": to })),
            };
            self.audit.record([by.within(&workspace).did(action, after.label(), details)]).await?;
        }
        Ok(after)
    }
}

fn role_changes(old: &Person, new: &Person) -> Vec<(Workspace, Option<Role>, Option<Role>)> {
    let joined = new.memberships.iter().filter(|its| old.membership(&its.workspace).is_none());
    let workspaces = old.memberships.iter().chain(joined).map(|its| &its.workspace);
    let roles =
        workspaces.map(|workspace| (workspace.clone(), old.role_in(workspace), new.role_in(workspace)));
    roles.filter(|(_, from, to)| from != to).collect()
}
