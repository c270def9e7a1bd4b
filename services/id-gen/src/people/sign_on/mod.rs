//! Single sign-on with OpenID Connect. A person is known by the provider's issuer and subject, and never by e-mail
//! address, which some providers let anyone claim.

mod claims;
mod provider;

use std::time::Duration;

use firn_access::{hash_secret, random_text};
use firn_core::UnixMillis;
use firn_core::person::Person;
use firn_store::BoxError;
use serde::{Deserialize, Serialize};

pub(super) use self::provider::Provider;
use super::{Client, NewSession, People, PeopleError};
use crate::audit::By;
use crate::error::Failure;

pub(crate) const FLOW_LIFETIME: Duration = Duration::from_secs(15 * 60);

#[derive(Debug, thiserror::Error)]
pub(crate) enum SignOnError {
    #[error("single sign-on is not set up here")]
    Off,
    #[error("this sign-in was not begun in this browser, or took too long; begin again")]
    Stale,
    #[error("the identity provider refused the sign-in ({0:.100})")]
    Refused(String),
    #[error("none of your groups has a role here; ask an admin for an invitation")]
    NoRole,
    #[error(
        "you are in more groups than the identity provider lists; it must send only those assigned to Firn"
    )]
    TooManyGroups,
    #[error(
        "the identity provider could not be reached, or its answer did not hold; the server's log says why"
    )]
    Provider(BoxError),
}

/// A sign-in that is under way. The browser keeps it in a cookie, so any replica can finish it.
#[derive(Serialize, Deserialize)]
struct Flow {
    state: String,
    nonce: String,
    /// For PKCE.
    verifier: String,
    invitation: Option<String>,
}

impl People {
    /// Answers with where to send the browser, and with what it must keep.
    pub async fn start_sign_on(&self, invitation: Option<String>) -> Result<(String, String), PeopleError> {
        let provider = self.provider.as_ref().ok_or(SignOnError::Off)?;
        self.require_finished_upgrade().await?;
        if let Some(token) = &invitation {
            self.invitation(token).await?;
        }
        let flow =
            Flow { state: random_text(32), nonce: random_text(32), verifier: random_text(64), invitation };
        let url = provider.authorization_url(&flow).await.map_err(SignOnError::Provider)?;
        Ok((url, serde_urlencoded::to_string(&flow).map_err(Failure::internal)?))
    }

    /// `answer` is the provider's code, or else its error.
    pub async fn finish_sign_on(
        &self,
        kept: Option<&str>,
        state: &str,
        answer: Result<&str, &str>,
        client: &Client,
    ) -> Result<NewSession, PeopleError> {
        let provider = self.provider.as_ref().ok_or(SignOnError::Off)?;
        let flow = kept.and_then(|text| serde_urlencoded::from_str::<Flow>(text).ok());
        let flow = flow.filter(|flow| flow.state == state).ok_or(SignOnError::Stale)?;
        let code = answer.map_err(|error| SignOnError::Refused(error.into()))?;
        let claims = provider.claims(code, &flow).await.map_err(SignOnError::Provider)?;
        self.require_finished_upgrade().await?;

        let roles = self.settings.roles_for(&claims.groups(&self.settings.oidc_groups_claim)?);
        let invitation =
            if let Some(token) = &flow.invitation { Some(self.invitation(token).await?) } else { None };
        let login = format!("oidc:{}", hash_secret(&[provider.issuer(), claims.subject()].join("\n")));
        let known = match self.person_with(&login).await? {
            Some(person) => person,
            None if roles.is_empty() && invitation.is_none() => return Err(SignOnError::NoRole.into()),
            None => self.find_or_add(&login).await?,
        };
        let known = Person { email: claims.email(), name: claims.name(), ..known };
        for (workspace, _) in roles.iter().filter(|(workspace, _)| known.membership(workspace).is_none()) {
            self.add_workspace(&By::person(&known), workspace).await?;
        }
        let follow_groups = |person: &mut Person| {
            (person.email, person.name) = (known.email.clone(), known.name.clone());
            person.issuer = Some(provider.issuer().into());
            let had = Vec::from_iter(person.memberships.iter().map(|its| its.workspace.clone()));
            for workspace in roles.iter().map(|(workspace, _)| workspace).chain(&had) {
                let role = roles.iter().find(|(its, _)| its == workspace).map(|&(_, role)| role);
                person.change_membership(workspace, UnixMillis::now(), |its| its.from_groups = role);
            }
            Ok(())
        };
        let person = match &invitation {
            Some(invitation) => self.join(invitation, &known, follow_groups).await?,
            None => self.change_roles(&By::person(&known), known.id, follow_groups).await?,
        };
        if person.memberships.is_empty() {
            return Err(SignOnError::NoRole.into());
        }
        self.open_session(&person, client, "oidc").await
    }
}
