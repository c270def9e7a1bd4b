//! The operations on API keys.

use std::sync::Arc;

use firn_access::{Action, Actor, Denied, Resource, hash_secret, new_secret};
use firn_core::error::causes;
use firn_core::key::{ApiKey, Scope};
use firn_core::{Id, UnixMillis};
use firn_directory::Directory;
use firn_store::registry::Registry;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::error::{Failure, Invalid, domain_named, from_failures};
use crate::ids::minter::Minter;
use crate::names::name;

const MAX_DOMAINS_A_KEY: usize = 100;
const INDEX_AGAIN_AFTER: std::time::Duration = std::time::Duration::from_secs(60);

pub(crate) struct Keys {
    pub registry: Registry,
    pub directory: Arc<Directory>,
    pub minter: Arc<Minter>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewKey {
    /// A link's history shows it.
    name: String,
    /// `write` includes `read`, and `admin` includes both. The default is `read` and `write`.
    scopes: Option<Vec<Scope>>,
    /// Holds the key to these domains. Without it, the key reaches all.
    domains: Option<Vec<String>>,
    expires_at: Option<UnixMillis>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum KeyError {
    #[error("no key has the ID {0}")]
    NotFound(String),
    #[error(transparent)]
    Denied(#[from] Denied),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Failed(Failure),
}

from_failures!(KeyError);

impl Keys {
    /// Oldest first.
    pub async fn list(
        &self,
        actor: &Actor,
        after: Option<Id>,
        limit: usize,
    ) -> Result<Vec<ApiKey>, KeyError> {
        actor.may(Action::ManageKeys, Resource::Server)?;
        Ok(self.registry.keys_after(after, limit).await?)
    }

    /// Also answers with the secret, which is not stored.
    pub async fn create(&self, actor: &Actor, new: NewKey) -> Result<(ApiKey, String), KeyError> {
        actor.may(Action::ManageKeys, Resource::Server)?;
        let (name, now) = (name("name", &new.name)?, UnixMillis::now());
        let mut scopes = new.scopes.unwrap_or_else(|| vec![Scope::Read, Scope::Write]);
        scopes.sort();
        scopes.dedup();
        if scopes.is_empty() {
            return Err(Invalid::new("scopes", "a key needs at least one of read, write and admin").into());
        }
        if new.expires_at.is_some_and(|end| end <= now) {
            return Err(Invalid::new("expires_at", "this time has passed").into());
        }
        let mut domains = None;
        if let Some(names) = new.domains {
            if !(1..=MAX_DOMAINS_A_KEY).contains(&names.len()) || names.contains(&String::new()) {
                return Err(Invalid::new(
                    "domains",
                    format!("name from 1 to {MAX_DOMAINS_A_KEY} domains, or leave this out for all"),
                )
                .into());
            }
            for name in names {
                domains
                    .get_or_insert_with(Vec::new)
                    .push(domain_named::<KeyError>(&self.directory, "domains", Some(&name)).await?);
            }
        }
        let (id, secret) = (self.minter.mint().await?, new_secret());
        let key = ApiKey {
            id,
            name,
            hash: hash_secret(&secret),
            scopes,
            domains,
            created_at: now,
            expires_at: new.expires_at,
        };
        self.registry.set(&key).await?;
        Ok((key, secret))
    }

    pub async fn revoke(&self, actor: &Actor, id: Id) -> Result<(), KeyError> {
        actor.may(Action::ManageKeys, Resource::Server)?;
        let key = self.registry.key_by_id(id).await?.ok_or_else(|| KeyError::NotFound(id.to_string()))?;
        self.registry.remove::<ApiKey>(&key.hash).await?;
        self.directory.announce().await;
        Ok(())
    }
}

/// Ends once the first release's keys can be found by ID like the rest.
pub(crate) async fn index_old_keys(registry: Registry) -> anyhow::Result<()> {
    let complain =
        |error: &firn_store::StoreError| tracing::warn!(error = causes(error), "cannot index the keys yet");
    while !registry.index_keys().await.inspect_err(complain).unwrap_or(false) {
        tokio::time::sleep(INDEX_AGAIN_AFTER).await;
    }
    Ok(())
}
