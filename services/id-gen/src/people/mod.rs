//! The operations on people: their workspaces, how they join and sign in, and how they leave.

mod account;
mod error;
mod invitations;
mod members;
mod offboarding;
mod passwords;
mod resets;
mod sessions;
mod settings;
mod sign_on;
mod totp;
mod workspaces;

use std::sync::Arc;

use firn_core::Id;
use firn_core::person::Person;
use firn_runtime::Context;
use firn_store::registry::{Login, Registry};

pub(crate) use error::PeopleError;
pub(crate) use invitations::Acceptance;
pub(crate) use members::find_member;
pub(crate) use offboarding::Offboarding;
pub(crate) use sessions::{Client, Credentials, NewSession};
pub use settings::PeopleSettings;
pub(crate) use sign_on::{FLOW_LIFETIME, SignOnError};

use crate::audit::Audit;
use crate::keys::Keys;
use crate::links::Links;

pub(crate) struct People {
    pub settings: PeopleSettings,
    registry: Registry,
    links: Arc<Links>,
    keys: Keys,
    audit: Audit,
    guesses: passwords::Guesses,
    provider: Option<sign_on::Provider>,
}

impl People {
    pub fn new(
        context: &Context,
        settings: PeopleSettings,
        links: Arc<Links>,
        keys: Keys,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            provider: sign_on::Provider::new(&settings, context.directory.public_url())?,
            guesses: passwords::Guesses::new(context.settings.sign_in_limit),
            registry: context.store.registry.clone(),
            audit: keys.audit.clone(),
            settings,
            links,
            keys,
        })
    }

    pub async fn has_accounts(&self) -> Result<bool, PeopleError> {
        Ok(!self.registry.page::<Person>("", 1).await?.is_empty())
    }

    async fn person(&self, id: Id) -> Result<Option<Person>, PeopleError> {
        Ok(self.registry.get(&id.to_string()).await?.map(|stored| stored.record))
    }

    async fn person_with(&self, login: &str) -> Result<Option<Person>, PeopleError> {
        match self.registry.get::<Login>(login).await? {
            Some(login) => self.person(login.record.person).await,
            None => Ok(None),
        }
    }

    /// A new one is in no workspace, and has no way to sign in.
    async fn find_or_add(&self, login: &str) -> Result<Person, PeopleError> {
        let login = Login { name: login.into(), person: self.links.minter.mint().await? };
        let id = self.registry.get_or_create(login).await?.person;
        Ok(self.registry.get_or_create(Person::new(id, firn_core::UnixMillis::now())).await?)
    }

    /// Answers with the person before and after. [`People::change_roles`] is for changes to memberships.
    async fn update(
        &self,
        id: Id,
        change: impl FnMut(&mut Person) -> Result<(), PeopleError>,
    ) -> Result<(Person, Person), PeopleError> {
        self.registry.update(&id.to_string(), change).await?.ok_or_else(|| PeopleError::no_member(id))
    }

    /// The first release would let a workspace's key reach every link, and would drop a link's owner.
    async fn require_finished_upgrade(&self) -> Result<(), PeopleError> {
        if self.registry.upgrade_is_unfinished().await? {
            Err(PeopleError::UpgradeUnfinished)
        } else {
            Ok(())
        }
    }
}
