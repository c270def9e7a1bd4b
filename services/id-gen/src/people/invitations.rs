//! Invitations. Firn sends no mail: the link is passed on by hand, and whoever holds it can join, once.

use std::time::Duration;

use firn_access::{Action, Actor, Resource, Token};
use firn_core::person::{Invitation, Person};
use firn_core::workspace::Role;
use firn_core::{Id, UnixMillis, Workspace};
use firn_store::registry::Record;
use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;

use super::passwords::{email, hash_new, login_of};
use super::{Client, Credentials, NewSession, People, PeopleError};
use crate::audit::By;
use crate::error::Invalid;
use crate::names::name;

const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Acceptance {
    token: String,
    /// Needed for a new account.
    name: Option<String>,
    /// A new one, or that of the account which the invited address has. Without it, whoever is signed in joins.
    password: Option<String>,
    /// If that account asks for a code.
    totp: Option<String>,
}

impl People {
    /// Those that can still be accepted.
    pub async fn invitations(&self, actor: &Actor) -> Result<Vec<Invitation>, PeopleError> {
        actor.may(Action::ManageMembers, Resource::Workspace)?;
        let mut all = self.stored_invitations(actor.workspace()).await?;
        all.retain(|invitation| invitation.expires_at > UnixMillis::now());
        Ok(all)
    }

    /// Also answers with the token, which is not stored.
    pub async fn invite(
        &self,
        actor: &Actor,
        address: &str,
        role: Role,
    ) -> Result<(Invitation, String), PeopleError> {
        actor.may(Action::ManageMembers, Resource::Workspace)?;
        let (email, workspace, now) = (email(address)?, actor.workspace(), UnixMillis::now());
        self.require_finished_upgrade().await?;
        let known = self.person_with(&login_of(&email)).await?;
        if known.is_some_and(|person| person.role_in(workspace).is_some()) && !self.settings.no_passwords {
            return Err(PeopleError::IsMember(email));
        }
        for lapsed in self.stored_invitations(workspace).await?.iter().filter(|old| old.expires_at <= now) {
            self.registry.remove::<Invitation>(&lapsed.name()).await?;
        }
        let (Token { place: workspace, hash }, token) = Token::new(workspace.clone());
        let invitation = Invitation {
            id: self.links.minter.mint().await?,
            workspace,
            hash,
            email,
            role,
            created_at: now,
            expires_at: now + LIFETIME,
            invited_by: actor.owned_key().owner,
            invited_by_name: actor.name().into(),
            taken_by: None,
        };
        self.registry.set(&invitation).await?;
        self.audit
            .record([By::actor(actor).did("member.invited", &invitation.email, json!({ "role": role }))])
            .await?;
        Ok((invitation, token))
    }

    pub async fn revoke_invitation(&self, actor: &Actor, id: &str) -> Result<(), PeopleError> {
        let found =
            self.invitations(actor).await?.into_iter().find(|invitation| id.parse() == Ok(invitation.id));
        let found = found.ok_or_else(|| PeopleError::NotFound(format!("no invitation has the ID {id}")))?;
        self.withdraw(&By::actor(actor), &found).await
    }

    /// Also says whether the invited address has a password already.
    pub async fn inspect(&self, token: &str) -> Result<(Invitation, bool), PeopleError> {
        let invitation = self.invitation(token).await?;
        let account = self.person_with(&login_of(&invitation.email)).await?;
        Ok((invitation, account.is_some_and(|person| person.password_hash.is_some())))
    }

    pub async fn accept(
        &self,
        asked: Acceptance,
        signed_in: Option<&Actor>,
        client: &Client,
    ) -> Result<NewSession, PeopleError> {
        let (invitation, has_account) = self.inspect(&asked.token).await?;
        let joined = match (asked.password, signed_in.and_then(Actor::session)) {
            (None, None) => return Err(Invalid::new("password", "this field is required").into()),
            (None, Some((person, _))) => self.join(&invitation, person, |_| Ok(())).await?,
            (Some(password), _) if has_account => {
                let credentials = Credentials { email: invitation.email.clone(), password, totp: asked.totp };
                self.join(&invitation, &self.identify(credentials, client).await?, |_| Ok(())).await?
            }
            (Some(password), _) => {
                self.require_passwords()?;
                let name = name("name", asked.name.as_deref().unwrap_or_default())?;
                let hash = hash_new("password", password).await?;
                let new = Person {
                    email: invitation.email.clone(),
                    ..self.find_or_add(&login_of(&invitation.email)).await?
                };
                let fill = |person: &mut Person| {
                    // Another invitation to this address was accepted meanwhile.
                    if person.password_hash.replace(hash.clone()).is_some() {
                        return Err(PeopleError::WrongPassword);
                    }
                    (person.email, person.name) = (new.email.clone(), name.clone());
                    Ok(())
                };
                self.join(&invitation, &new, fill).await?
            }
        };
        self.open_session(&joined, client, "invitation").await
    }

    /// `change` is written together with the membership.
    pub(super) async fn join(
        &self,
        invitation: &Invitation,
        person: &Person,
        change: impl Fn(&mut Person) -> Result<(), PeopleError>,
    ) -> Result<Person, PeopleError> {
        let take = |stored: &mut Invitation| {
            (*stored.taken_by.get_or_insert(person.id) == person.id)
                .then_some(())
                .ok_or(PeopleError::BadToken)
        };
        self.registry.update(&invitation.name(), take).await?.ok_or(PeopleError::BadToken)?;
        let join = |person: &mut Person| {
            change(person)?;
            let role = Some(invitation.role);
            person.change_membership(&invitation.workspace, UnixMillis::now(), |its| {
                its.given = its.given.max(role)
            });
            Ok(())
        };
        let joined = self.change_roles(&By::person(person), person.id, join).await?;
        self.registry.remove::<Invitation>(&invitation.name()).await?;
        Ok(joined)
    }

    pub(super) async fn invitation(&self, token: &str) -> Result<Invitation, PeopleError> {
        let Token::<Workspace> { place, hash } = Token::read(token).ok_or(PeopleError::BadToken)?;
        let found = self.registry.get_readable::<Invitation>(&format!("{place}/{hash}")).await?;
        let invitation =
            found.filter(|found| found.expires_at > UnixMillis::now()).ok_or(PeopleError::BadToken)?;
        match invitation.invited_by {
            Some(inviter) if !self.is_admin_of(inviter, [&place]).await? => Err(PeopleError::BadToken),
            _ => Ok(invitation),
        }
    }

    pub(super) async fn is_admin_of(
        &self,
        id: Id,
        workspaces: impl IntoIterator<Item = &Workspace>,
    ) -> Result<bool, PeopleError> {
        let is_admin =
            |person: Person| workspaces.into_iter().all(|its| person.role_in(its) == Some(Role::Admin));
        Ok(self.person(id).await?.is_some_and(is_admin))
    }

    /// For someone who has lost a role: those that they gave, and those that would give it back.
    pub(super) async fn withdraw_invitations(
        &self,
        by: &By,
        workspace: &Workspace,
        person: &Person,
    ) -> Result<(), PeopleError> {
        for invitation in self.stored_invitations(workspace).await? {
            let is_theirs = [invitation.invited_by, invitation.taken_by].contains(&Some(person.id));
            if is_theirs || invitation.email.eq_ignore_ascii_case(&person.email) {
                self.withdraw(by, &invitation).await?;
            }
        }
        Ok(())
    }

    async fn withdraw(&self, by: &By, invitation: &Invitation) -> Result<(), PeopleError> {
        self.registry.remove::<Invitation>(&invitation.name()).await?;
        let entry = by.within(&invitation.workspace).did("member.uninvited", &invitation.email, json!({}));
        Ok(self.audit.record([entry]).await?)
    }

    async fn stored_invitations(&self, workspace: &Workspace) -> Result<Vec<Invitation>, PeopleError> {
        Ok(self.registry.all_with(&format!("{workspace}/")).await?)
    }
}
