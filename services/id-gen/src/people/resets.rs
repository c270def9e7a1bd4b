//! Links that set a new password. Whoever holds one becomes that person in all of their workspaces, so only an admin of
//! all of them may issue it.

use std::time::Duration;

use firn_access::{Action, Actor, Resource, Token};
use firn_core::person::{Person, Reset};
use firn_core::{Id, UnixMillis};
use serde_json::json;

use super::passwords::hash_new;
use super::{People, PeopleError};
use crate::audit::By;

const LIFETIME: Duration = Duration::from_secs(24 * 3600);

impl People {
    /// Answers with the token, which is not stored, and when it expires. It replaces any earlier one.
    pub async fn issue_reset(
        &self,
        actor: &Actor,
        id: Id,
        removes_totp: bool,
    ) -> Result<(String, UnixMillis), PeopleError> {
        self.require_passwords()?;
        if self.member(actor, id).await?.issuer.is_some() {
            return Err(PeopleError::UsesSingleSignOn);
        }
        let ((Token { hash, .. }, token), expires_at) = (Token::new(id), UnixMillis::now() + LIFETIME);
        let reset = Reset { hash, expires_at, issued_by: actor.owned_key().owner, removes_totp };
        let manages = |there: Actor| there.may(Action::ManageMembers, Resource::Workspace).is_ok();
        let issue = |person: &mut Person| {
            person.reset = Some(reset.clone());
            let may = person.memberships.iter().all(|its| actor.within(&its.workspace).is_some_and(manages));
            may.then_some(()).ok_or(PeopleError::InOtherWorkspaces)
        };
        let (_, person) = self.update(id, issue).await?;
        let (by, details) = (By::actor(actor), json!({ "id": id, "removes_totp": removes_totp }));
        let entries = person
            .memberships
            .iter()
            .map(|its| by.within(&its.workspace).did("member.reset_issued", person.label(), details.clone()));
        self.audit.record(entries.collect::<Vec<_>>()).await?;
        Ok((token, expires_at))
    }

    /// It ends every session, and opens none: the account may still ask for a code.
    pub async fn reset_password(&self, token: &str, password: String) -> Result<Person, PeopleError> {
        self.require_passwords()?;
        let token = Token::<Id>::read(token).ok_or(PeopleError::BadToken)?;
        let valid = |person: &Person| {
            let reset = person
                .reset
                .clone()
                .filter(|reset| reset.hash == token.hash && reset.expires_at > UnixMillis::now());
            reset.filter(|_| !person.memberships.is_empty()).ok_or(PeopleError::BadToken)
        };
        let person = self.person(token.place).await?.ok_or(PeopleError::BadToken)?;
        if let Some(issuer) = valid(&person)?.issued_by
            && !self.is_admin_of(issuer, person.memberships.iter().map(|its| &its.workspace)).await?
        {
            return Err(PeopleError::BadToken);
        }
        let hash = hash_new("password", password).await?;
        let reset = |person: &mut Person| {
            let removes_totp = valid(person)?.removes_totp;
            person.totp.take_if(|_| removes_totp);
            (person.password_hash, person.reset, person.sessions) = (Some(hash.clone()), None, Vec::new());
            Ok(())
        };
        let (_, person) = self.update(person.id, reset).await?;
        self.audit.record_own(&person, "account.password_reset", json!({})).await?;
        Ok(person)
    }
}
