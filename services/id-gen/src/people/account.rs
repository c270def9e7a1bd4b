//! What people change about their own account.

use firn_access::Actor;
use firn_core::UnixMillis;
use firn_core::person::Person;
use serde_json::json;

use super::passwords::hash_new;
use super::sessions::signed_in;
use super::{People, PeopleError, totp};
use crate::error::Invalid;
use crate::names::name;

impl People {
    pub async fn rename(&self, actor: &Actor, text: &str) -> Result<Person, PeopleError> {
        let (person, name) = (with_password(actor)?, name("name", text)?);
        let rename = |person: &mut Person| {
            person.name.clone_from(&name);
            Ok(())
        };
        let (_, person) = self.update(person.id, rename).await?;
        self.audit.record_own(&person, "account.renamed", json!({ "name": name })).await?;
        Ok(person)
    }

    /// It ends their other sessions.
    pub async fn change_password(
        &self,
        actor: &Actor,
        current: String,
        new: String,
    ) -> Result<(), PeopleError> {
        let (checked, (_, own)) =
            (self.confirm(actor, "current_password", current).await?, signed_in(actor)?);
        let hash = hash_new("password", new).await?;
        let change = |person: &mut Person| {
            if person.password_hash.replace(hash.clone()) != checked.password_hash {
                return Err(PeopleError::WrongPassword);
            }
            person.reset = None;
            person.sessions.retain(|session| session.id == own);
            Ok(())
        };
        self.update(checked.id, change).await?;
        Ok(self.audit.record_own(&checked, "account.password_changed", json!({})).await?)
    }

    /// Answers with the secret, and the URL that holds it. No code is asked for until one is confirmed.
    pub async fn begin_totp(&self, actor: &Actor, password: String) -> Result<(String, String), PeopleError> {
        let person = self.confirm(actor, "password", password).await?;
        let (new, url) = totp::begin(self.links.directory.public_url().host(), &person.email)?;
        let begin = |person: &mut Person| match person.totp.replace(new.clone()) {
            Some(old) if old.is_confirmed => Err(PeopleError::HasTotp),
            _ => Ok(()),
        };
        self.update(person.id, begin).await?;
        Ok((new.secret, url))
    }

    /// Answers with the recovery codes, which are not stored.
    pub async fn confirm_totp(&self, actor: &Actor, code: &str) -> Result<Vec<String>, PeopleError> {
        let (person, (codes, hashes)) = (with_password(actor)?, totp::recovery_codes());
        let confirm = |person: &mut Person| {
            if person.has_totp() {
                return Err(PeopleError::HasTotp);
            }
            let is_right = totp::spend(person, code, UnixMillis::now())?;
            let totp = person.totp.as_mut().filter(|_| is_right);
            let totp = totp
                .ok_or_else(|| Invalid::new("totp", "this is not the code that the app should show now"))?;
            (totp.is_confirmed, totp.recovery_hashes) = (true, hashes.clone());
            Ok(())
        };
        self.update(person.id, confirm).await?;
        self.audit.record_own(person, "account.totp_added", json!({})).await?;
        Ok(codes)
    }

    pub async fn remove_totp(&self, actor: &Actor, password: String) -> Result<(), PeopleError> {
        let person = self.confirm(actor, "password", password).await?;
        let remove = |person: &mut Person| {
            person.totp = None;
            Ok(())
        };
        self.update(person.id, remove).await?;
        Ok(self.audit.record_own(&person, "account.totp_removed", json!({})).await?)
    }

    /// So that a browser which was left open is not enough.
    async fn confirm(&self, actor: &Actor, field: &str, password: String) -> Result<Person, PeopleError> {
        match self.check_password(&with_password(actor)?.email, password, None).await? {
            (Some(person), true) => Ok(person),
            _ => Err(Invalid::new(field, "this is not the account's password").into()),
        }
    }
}

fn with_password(actor: &Actor) -> Result<&Person, PeopleError> {
    Some(signed_in(actor)?.0).filter(|person| person.issuer.is_none()).ok_or(PeopleError::UsesSingleSignOn)
}
