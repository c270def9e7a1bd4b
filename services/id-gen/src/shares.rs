//! The operations on shared reports. Analytics answers the reports themselves.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use firn_access::attempts::{Attempts, network_of};
use firn_access::password::OF_PEOPLE;
use firn_access::{Action, Actor, Denied, Lapsed, Resource, SignInError, shares};
use firn_api::auth::Authenticator;
use firn_core::share::{Share, SharedSubject};
use firn_core::{Link, UnixMillis};
use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::audit::By;
use crate::error::{Failure, Invalid, from_failures};
use crate::links::{LinkError, LinkName, Links};
use crate::names::name;

const MAX_PASSWORD_BYTES: usize = 1000;

pub(crate) struct Shares {
    links: Arc<Links>,
    auth: Arc<Authenticator>,
    /// At one report: from one network, and from all.
    guesses: [Attempts; 2],
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewShare {
    /// One link, on `domain` or else on the default domain.
    code: Option<String>,
    domain: Option<String>,
    /// In place of `code`: the links that carry this tag, now or later.
    tag: Option<String>,
    #[schema(write_only)]
    password: Option<String>,
    expires_at: Option<UnixMillis>,
    /// Also shows conversions and revenue.
    #[serde(default)]
    conversions: bool,
}

pub(crate) struct Opened {
    pub share: Share,
    /// Unless it is a tag's.
    pub link: Option<Link>,
    /// The bearer key that reads it.
    pub token: String,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ShareError {
    #[error("no shared report has the ID {0}")]
    NotFound(String),
    #[error("this password is wrong")]
    WrongPassword,
    #[error("too many wrong passwords were tried; wait a minute")]
    TooManyGuesses(Duration),
    #[error(transparent)]
    SignIn(#[from] SignInError),
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error(transparent)]
    Denied(#[from] Denied),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Failed(Failure),
}

from_failures!(ShareError);

impl Shares {
    pub fn new(links: Arc<Links>, auth: Arc<Authenticator>) -> Self {
        Self { links, auth, guesses: [10, 100].map(Attempts::per_minute) }
    }

    pub async fn list(&self, actor: &Actor) -> Result<Vec<Share>, ShareError> {
        actor.may(Action::ShareReports, Resource::Workspace)?;
        Ok(self.links.store.registry.all_with(&format!("{}/", actor.workspace())).await?)
    }

    /// Also answers with the token.
    pub async fn create(&self, actor: &Actor, new: NewShare) -> Result<(Share, String), ShareError> {
        actor.may(Action::ShareReports, Resource::Workspace)?;
        let subject = match (&new.code, &new.tag, &new.domain) {
            (Some(code), None, domain) => {
                let link = self
                    .links
                    .get_even_if_deleted(actor, LinkName { domain: domain.as_deref(), code })
                    .await?;
                SharedSubject::Link(link.id, link.key())
            }
            (None, Some(tag), None) => SharedSubject::Tag(name("tag", tag)?),
            (None, Some(_), Some(_)) => {
                return Err(Invalid::new("domain", "a tag is shared on every domain").into());
            }
            _ => return Err(Invalid::new("code", "name either a code or a tag").into()),
        };
        if new.expires_at.is_some_and(|end| end <= UnixMillis::now()) {
            return Err(Invalid::new("expires_at", "this time has passed").into());
        }
        let password_hash = match new.password {
            None => None,
            Some(text) if (1..=MAX_PASSWORD_BYTES).contains(&text.len()) => Some(OF_PEOPLE.hash(text).await?),
            Some(_) => {
                return Err(Invalid::new(
                    "password",
                    format!("a password holds from 1 to {MAX_PASSWORD_BYTES} bytes"),
                )
                .into());
            }
        };
        let id = self.links.minter.mint().await?;
        let (token, hash) = shares::new_token(actor.workspace(), id);
        let share = Share {
            id,
            workspace: actor.workspace().clone(),
            subject,
            hash,
            password_hash,
            conversions: new.conversions,
            created_at: UnixMillis::now(),
            created_by: actor.name().into(),
            expires_at: new.expires_at,
        };
        self.links.store.registry.set(&share).await?;
        self.record(actor, "share.created", &share).await.map(|()| (share, token))
    }

    pub async fn remove(&self, actor: &Actor, id: &str) -> Result<(), ShareError> {
        actor.may(Action::ShareReports, Resource::Workspace)?;
        let (registry, missing) = (&self.links.store.registry, || ShareError::NotFound(id.into()));
        let name = Share::name_of(actor.workspace(), id.parse().map_err(|_| missing())?);
        let share = registry.get::<Share>(&name).await?.ok_or_else(missing)?.record;
        registry.remove::<Share>(&name).await?;
        self.record(actor, "share.removed", &share).await
    }

    /// For whoever was sent the report's address.
    pub async fn open(
        &self,
        token: &str,
        password: Option<String>,
        client: Option<IpAddr>,
    ) -> Result<Opened, ShareError> {
        let share = self.auth.sign_ins().find_share(token, client).await?;
        let token = match (&share.password_hash, password) {
            (Some(hash), Some(guess)) => {
                self.check_password(&share, hash, guess, client).await?;
                shares::pass(&share, token)
            }
            _ => shares::unlock(&share, token).map(|()| token.into()).map_err(SignInError::from)?,
        };
        let SharedSubject::Link(id, key) = &share.subject else {
            return Ok(Opened { share, link: None, token });
        };
        let link = self
            .links
            .store
            .links
            .get(key)
            .await?
            .filter(|link| link.id == *id && link.workspace == share.workspace);
        Ok(Opened { link: Some(link.ok_or(SignInError::from(Lapsed::NotShared))?), share, token })
    }

    async fn check_password(
        &self,
        share: &Share,
        hash: &str,
        guess: String,
        client: Option<IpAddr>,
    ) -> Result<(), ShareError> {
        let ([from_network, from_all], network, now) =
            (&self.guesses, (share.id, client.map(network_of)), Instant::now());
        let begun = from_network.begin(network, now).and_then(|()| from_all.begin(share.id, now));
        begun.map_err(ShareError::TooManyGuesses)?;
        if guess.len() > MAX_PASSWORD_BYTES || !OF_PEOPLE.verify(guess, hash.into()).await? {
            return Err(ShareError::WrongPassword);
        }
        from_network.succeeded(network);
        from_all.succeeded(share.id);
        Ok(())
    }

    async fn record(&self, actor: &Actor, action: &str, share: &Share) -> Result<(), ShareError> {
        let subject = match &share.subject {
            SharedSubject::Link(_, key) => key.code.to_string(),
            SharedSubject::Tag(tag) => format!("the tag {tag}"),
        };
        Ok(self
            .links
            .audit
            .record([By::actor(actor).did(action, subject, json!({ "id": share.id }))])
            .await?)
    }
}
