//! The operations on API keys.

mod secret;

use std::sync::Arc;

use firn_access::{Action, Actor, Denied, Resource};
use firn_api::auth::Authenticator;
use firn_core::error::causes;
use firn_core::key::{ApiKey, OwnedKey, Scope};
use firn_core::person::Person;
use firn_core::workspace::Role;
use firn_core::{Id, UnixMillis, Workspace};
use firn_directory::Directory;
use firn_store::registry::{KeyUse, Registry, SigningSecret};
use firn_store::{StoreError, Swap};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::audit::{Audit, By};
use crate::error::{Failure, Invalid, domain_named, from_failures};
use crate::ids::minter::Minter;
use crate::names::name;

const MAX_DOMAINS_A_KEY: usize = 100;
const READS: usize = 16;
const INDEX_AGAIN_AFTER: std::time::Duration = std::time::Duration::from_secs(60);

#[derive(Clone)]
pub(crate) struct Keys {
    pub registry: Registry,
    pub directory: Arc<Directory>,
    pub minter: Arc<Minter>,
    pub auth: Arc<Authenticator>,
    pub audit: Audit,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewKey {
    /// A link's history shows it.
    name: String,
    /// `write` includes `read` and `convert`, and `admin` includes all. The default is `read` and `write`.
    scopes: Option<Vec<NewScope>>,
    /// Holds the key to these domains. Without it, the key reaches all.
    domains: Option<Vec<String>>,
    expires_at: Option<UnixMillis>,
    /// A token of YOURLS or a key of Shlink, to go on working here. Without it, Firn makes the secret.
    #[schema(write_only)]
    secret: Option<String>,
    /// In place of `secret`: its SHA-256 in hex, as Shlink stores it.
    #[schema(write_only)]
    secret_sha256: Option<String>,
    /// Also takes YOURLS's time-limited signatures. For that the secret is stored, and not only its hash.
    #[serde(default)]
    timed_signatures: bool,
}

/// `convert` only reports conversions.
#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum NewScope {
    Read,
    Write,
    Admin,
    Convert,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum KeyError {
    #[error("no key has the ID {0}")]
    NotFound(String),
    #[error("a key has this secret already")]
    SecretInUse,
    #[error("a workspace imports at most 60 keys a minute")]
    TooManyImports(std::time::Duration),
    #[error("older replicas would mishandle such a key: once none runs, run `firn migrate --finish`")]
    UpgradeUnfinished,
    #[error(transparent)]
    Denied(#[from] Denied),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Failed(Failure),
}

from_failures!(KeyError);

impl Keys {
    /// Oldest first, each with when it was last used.
    pub async fn list(
        &self,
        actor: &Actor,
        after: Option<Id>,
        limit: usize,
    ) -> Result<Vec<(OwnedKey, Option<UnixMillis>)>, KeyError> {
        actor.may(Action::ManageKeys, Resource::Workspace)?;
        Ok(self.with_last_use(self.registry.keys_after(actor.workspace(), after, limit).await?).await?)
    }

    /// Also answers with the secret, if Firn made it.
    pub async fn create(&self, actor: &Actor, new: NewKey) -> Result<(OwnedKey, Option<String>), KeyError> {
        actor.may(Action::ManageKeys, Resource::Workspace)?;
        let (name, now) = (name("name", &new.name)?, UnixMillis::now());
        let secret = self.secret_for(actor, &new).await?;
        let asked = new.scopes.unwrap_or_else(|| vec![NewScope::Read, NewScope::Write]);
        if asked.is_empty() {
            return Err(
                Invalid::new("scopes", "a key needs at least one of read, write, admin and convert").into()
            );
        }
        let ranked =
            [(NewScope::Read, Scope::Read), (NewScope::Write, Scope::Write), (NewScope::Admin, Scope::Admin)];
        let scopes =
            ranked.into_iter().filter(|(name, _)| asked.contains(name)).map(|(_, scope)| scope).collect();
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
                domains.get_or_insert_with(Vec::new).push(
                    domain_named::<KeyError>(
                        &self.directory,
                        (actor, Action::ReadLinks),
                        "domains",
                        Some(&name),
                    )
                    .await?,
                );
            }
        }
        let id = self.minter.mint().await?;
        let key = ApiKey {
            id,
            name,
            hash: secret.hash,
            scopes,
            domains,
            created_at: now,
            expires_at: new.expires_at,
        };
        let (workspace, created_by) = (actor.workspace().clone(), Some(actor.name().into()));
        let OwnedKey { owner, owner_name, .. } = actor.owned_key().clone();
        let owned = OwnedKey {
            key,
            workspace,
            created_by,
            owner,
            owner_name,
            timed_signatures: new.timed_signatures,
            converts: asked.contains(&NewScope::Convert),
        };
        // If the store applied it and answered otherwise, the key is there all the same.
        if self.registry.put(None, &owned).await? == Swap::Stale
            && self.registry.key_by_id(actor.workspace(), id).await?.is_none()
        {
            return Err(KeyError::SecretInUse);
        }
        // Whoever takes a role away looks for the person's keys afterwards. So one of the two sees the other.
        if let Some(owner) = owner
            && self
                .registry
                .get::<Person>(&owner.to_string())
                .await?
                .and_then(|stored| stored.record.role_in(actor.workspace()))
                != Some(Role::Admin)
        {
            self.registry.remove::<OwnedKey>(&owned.key.hash).await?;
            return Err(Denied::MissingRole(Role::Admin).into());
        }
        if let Some(secret) = secret.text.clone().filter(|_| owned.timed_signatures) {
            self.registry.set(&SigningSecret { workspace: owned.workspace.clone(), key: id, secret }).await?;
        }
        let mut details = json!({ "id": id, "scopes": owned.key.scopes });
        for (flag, _) in [
            ("imported", secret.is_imported),
            ("timed_signatures", owned.timed_signatures),
            ("converts", owned.converts),
        ]
        .iter()
        .filter(|flag| flag.1)
        {
            details[flag] = true.into();
        }
        self.audit.record([By::actor(actor).did("key.created", &owned.key.name, details)]).await?;
        Ok((owned, secret.text.filter(|_| !secret.is_imported)))
    }

    pub async fn revoke(&self, actor: &Actor, id: Id) -> Result<(), KeyError> {
        actor.may(Action::ManageKeys, Resource::Workspace)?;
        let found = self.registry.key_by_id(actor.workspace(), id).await?;
        Ok(self.remove(&By::actor(actor), &found.ok_or_else(|| KeyError::NotFound(id.to_string()))?).await?)
    }

    pub async fn with_last_use(
        &self,
        keys: Vec<OwnedKey>,
    ) -> Result<Vec<(OwnedKey, Option<UnixMillis>)>, StoreError> {
        let cache = self.auth.sign_ins().keys();
        let with_use = async |owned: OwnedKey| cache.last_use(owned.key.id).await.map(|at| (owned, at));
        stream::iter(keys).map(with_use).buffered(READS).try_collect().await
    }

    pub async fn owned_by(&self, workspace: &Workspace, person: Id) -> Result<Vec<OwnedKey>, StoreError> {
        let mut keys = self.registry.keys_after(workspace, None, usize::MAX).await?;
        keys.retain(|owned| owned.owner == Some(person));
        Ok(keys)
    }

    /// Leaves a person's keys no more than they may do themselves: with no role, it revokes them.
    pub async fn hold_to_role(
        &self,
        by: &By,
        workspace: &Workspace,
        person: Id,
        role: Option<Role>,
    ) -> Result<(), StoreError> {
        for owned in self.owned_by(workspace, person).await? {
            let most = match role {
                None => {
                    self.remove(by, &owned).await?;
                    continue;
                }
                Some(Role::Admin) => Scope::Admin,
                Some(Role::Editor) => Scope::Write,
                Some(Role::Author | Role::Viewer) => Scope::Read,
            };
            let is_wider = owned.key.scopes.iter().any(|&scope| scope > most);
            let limit = |owned: &mut OwnedKey| {
                owned.converts &= most > Scope::Read;
                if is_wider {
                    owned.key.scopes = vec![most];
                }
            };
            if is_wider || (owned.converts && most == Scope::Read) {
                self.change(by, &owned, "key.limited", limit).await?;
            }
        }
        Ok(())
    }

    /// So that it outlives its owner's leaving.
    pub async fn take_over(&self, actor: &Actor, key: &OwnedKey) -> Result<(), StoreError> {
        let taker = Some(actor.owned_key()).filter(|taker| taker.owner != key.owner);
        let take = |owned: &mut OwnedKey| {
            owned.owner = taker.and_then(|taker| taker.owner);
            owned.owner_name = taker.and_then(|taker| taker.owner_name.clone());
        };
        self.change(&By::actor(actor), key, "key.kept", take).await
    }

    async fn change(
        &self,
        by: &By,
        key: &OwnedKey,
        action: &str,
        change: impl Fn(&mut OwnedKey),
    ) -> Result<(), StoreError> {
        let apply = |owned: &mut OwnedKey| {
            change(owned);
            Ok::<_, StoreError>(())
        };
        let Some((_, OwnedKey { key, workspace, .. })) = self.registry.update(&key.key.hash, apply).await?
        else {
            return Ok(());
        };
        self.directory.announce().await;
        self.audit
            .record([by.within(&workspace).did(
                action,
                key.name,
                json!({ "id": key.id, "scopes": key.scopes }),
            )])
            .await
    }

    async fn remove(
        &self,
        by: &By,
        owned @ OwnedKey { key, workspace, .. }: &OwnedKey,
    ) -> Result<(), StoreError> {
        if owned.timed_signatures {
            self.registry.remove::<SigningSecret>(&SigningSecret::name_of(workspace, key.id)).await?;
        }
        self.registry.remove::<OwnedKey>(&key.hash).await?;
        self.directory.announce().await;
        self.audit
            .record([by.within(workspace).did("key.revoked", &key.name, json!({ "id": key.id }))])
            .await?;
        self.registry.remove::<KeyUse>(&key.id.to_string()).await.map(drop)
    }
}

/// Ends once the first release's keys can be found by ID like the rest.
pub(crate) async fn index_old_keys(registry: Registry) -> anyhow::Result<()> {
    let complain = |error: &StoreError| tracing::warn!(error = causes(error), "cannot index the keys yet");
    while !registry.index_keys().await.inspect_err(complain).unwrap_or(false) {
        tokio::time::sleep(INDEX_AGAIN_AFTER).await;
    }
    Ok(())
}
