//! Removing a member: their sessions and keys end, and their links go on working, with a new owner if one is named.

use firn_access::{Action, Actor, Resource};
use firn_core::key::OwnedKey;
use firn_core::person::Person;
use firn_core::workspace::Role;
use firn_core::{Id, UnixMillis};

use super::{People, PeopleError, find_member};
use crate::audit::By;
use crate::error::Invalid;

pub(crate) struct Offboarding {
    /// A member's ID or e-mail address.
    pub links_to: Option<String>,
    pub keep_keys: Vec<Id>,
    /// From every workspace. Links and keys are passed on only in the actor's.
    pub everywhere: bool,
}

pub(crate) struct Holdings {
    pub links: usize,
    /// Each with when it was last used.
    pub keys: Vec<(OwnedKey, Option<UnixMillis>)>,
}

impl People {
    pub async fn holdings(&self, actor: &Actor, id: Id) -> Result<(Person, Holdings), PeopleError> {
        let (person, workspace) = (self.member(actor, id).await?, actor.workspace());
        let keys = self.keys.with_last_use(self.keys.owned_by(workspace, id).await?).await?;
        Ok((person, Holdings { links: self.links.count_owned(workspace, id).await?, keys }))
    }

    /// It can be repeated for someone who has left, to hand their links over.
    pub async fn remove_member(&self, actor: &Actor, id: Id, how: Offboarding) -> Result<(), PeopleError> {
        actor.may(Action::ManageMembers, Resource::Workspace)?;
        if how.everywhere {
            actor.may(Action::ManageWorkspaces, Resource::Server)?;
        }
        let workspace = actor.workspace();
        find_member(&self.registry, workspace, &id.to_string())
            .await?
            .ok_or_else(|| PeopleError::no_member(id))?;
        if how.links_to.is_none() && !how.everywhere {
            self.member(actor, id).await?;
        }
        self.keep_an_admin(actor, id).await?;
        let heir =
            if let Some(heir) = &how.links_to { Some(self.heir(actor, id, heir).await?) } else { None };
        let mut kept = Vec::new();
        for &key in &how.keep_keys {
            let found = self.registry.key_by_id(workspace, key).await?;
            kept.push(found.ok_or_else(|| Invalid::new("keep_keys", format!("no key has the ID {key}")))?);
        }

        for key in kept.iter().filter(|key| key.owner == Some(id)) {
            self.keys.take_over(actor, key).await?;
        }
        self.change_roles(&By::actor(actor), id, |person| {
            let all = person.memberships.iter().map(|its| its.workspace.clone());
            for left in Vec::from_iter(all.filter(|its| how.everywhere || its == workspace)) {
                person.change_membership(&left, UnixMillis::now(), |its| {
                    (its.given, its.from_groups) = (None, None)
                });
            }
            Ok(())
        })
        .await?;
        if let Some(heir) = heir {
            self.links.hand_over(actor, id, &heir).await?;
        }
        Ok(())
    }

    async fn heir(&self, actor: &Actor, leaving: Id, named: &str) -> Result<Person, PeopleError> {
        let id =
            find_member(&self.registry, actor.workspace(), named.trim()).await?.filter(|&id| id != leaving);
        let heir = if let Some(id) = id { self.person(id).await? } else { None };
        let heir = heir.filter(|heir| heir.role_in(actor.workspace()) >= Some(Role::Author));
        Ok(heir.ok_or_else(|| {
            Invalid::new("links_to", "expected another member, who is an author, an editor or an admin")
        })?)
    }
}
