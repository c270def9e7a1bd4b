//! Signing in with a password, and the sessions that any sign-in opens.

use std::net::IpAddr;

use firn_access::{Action, Actor, Denied, Resource, Token};
use firn_core::person::{Person, Session};
use firn_core::{Id, UnixMillis, agent};
use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;

use super::{People, PeopleError, totp};

/// A further one ends the oldest.
const MAX_SESSIONS: usize = 50;

pub(crate) struct Client {
    pub address: Option<IpAddr>,
    pub user_agent: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Credentials {
    pub email: String,
    pub password: String,
    /// The code from an authenticator app, or a recovery code, if the account asks for one.
    pub totp: Option<String>,
}

pub(crate) struct NewSession {
    pub person: Person,
    /// For the cookie. It is not stored.
    pub token: String,
}

/// The person and the ID of their session.
pub(super) fn signed_in(actor: &Actor) -> Result<(&Person, Id), Denied> {
    actor.may(Action::ManageAccount, Resource::Any)?;
    actor.session().ok_or(Denied::NotAPerson)
}

impl People {
    pub async fn sign_in(
        &self,
        credentials: Credentials,
        client: &Client,
    ) -> Result<NewSession, PeopleError> {
        self.open_session(&self.identify(credentials, client).await?, client, "password").await
    }

    /// Oldest first.
    pub fn sessions(&self, actor: &Actor) -> Result<Vec<Session>, PeopleError> {
        let sessions = signed_in(actor)?.0.sessions.iter();
        Ok(sessions.filter(|session| session.expires_at > UnixMillis::now()).cloned().collect())
    }

    /// `which` is a session's ID, or `current`. Says whether it was the current one.
    pub async fn end_session(&self, actor: &Actor, which: &str) -> Result<bool, PeopleError> {
        let (person, current) = signed_in(actor)?;
        let id = if which == "current" { Some(current) } else { which.parse().ok() };
        let end = |person: &mut Person| {
            let place = person.sessions.iter().position(|session| Some(session.id) == id);
            person.sessions.remove(
                place.ok_or_else(|| PeopleError::NotFound(format!("no session has the ID {which}")))?,
            );
            Ok(())
        };
        self.update(person.id, end).await?;
        self.audit.record_own(person, "session.ended", json!({})).await?;
        Ok(id == Some(current))
    }

    pub(super) async fn identify(&self, given: Credentials, client: &Client) -> Result<Person, PeopleError> {
        let (person, is_right) = self.check_password(&given.email, given.password, client.address).await?;
        let person = person.ok_or(PeopleError::WrongPassword)?;
        if !is_right {
            // Not awaited, or the delay would show that the account exists.
            let audit = self.audit.clone();
            tokio::spawn(async move {
                audit.record_own(&person, "session.refused", json!({ "wrong": "password" })).await
            });
            return Err(PeopleError::WrongPassword);
        }
        if person.has_totp() {
            let code = given.totp.filter(|code| !code.trim().is_empty()).ok_or(PeopleError::TotpNeeded)?;
            let mut is_right = false;
            self.update(person.id, |person| {
                totp::spend(person, &code, UnixMillis::now()).map(|spent| is_right = spent)
            })
            .await?;
            if !is_right {
                self.audit.record_own(&person, "session.refused", json!({ "wrong": "totp" })).await?;
                return Err(PeopleError::WrongTotp);
            }
        }
        Ok(person)
    }

    /// `checked` is the person as they were when they showed who they are.
    pub(super) async fn open_session(
        &self,
        checked: &Person,
        client: &Client,
        method: &str,
    ) -> Result<NewSession, PeopleError> {
        let ((Token { hash, .. }, token), now) = (Token::new(checked.id), UnixMillis::now());
        let agent = agent::classify(&client.user_agent);
        let session = Session {
            id: Id::from_bits(rand::random()),
            hash,
            created_at: now,
            expires_at: now + self.settings.session_lifetime,
            browser: agent.browser.map(Into::into),
            os: agent.os.map(|os| os.as_str().into()),
        };
        let open = |person: &mut Person| {
            // They were removed meanwhile, or their password was changed.
            if person.memberships.is_empty() || person.password_hash != checked.password_hash {
                return Err(PeopleError::WrongPassword);
            }
            person.sessions.retain(|session| session.expires_at > now);
            person.sessions.drain(..person.sessions.len().saturating_sub(MAX_SESSIONS - 1));
            person.sessions.push(session.clone());
            person.signed_in_at = Some(now);
            Ok(())
        };
        let (_, person) = self.update(checked.id, open).await?;
        self.audit.record_own(&person, "session.started", json!({ "method": method })).await?;
        Ok(NewSession { person, token })
    }
}
