//! The operations on blocked hosts, which no link may lead to.

mod lists;

use std::sync::Arc;

use firn_access::{Action, Actor, Denied, Resource};
use firn_core::UnixMillis;
use firn_core::domain::{BlockedHost, HostName};
use firn_directory::Directory;
use firn_store::Swap;
use firn_store::registry::Registry;
use serde_json::json;

pub(crate) use self::lists::{MAX_FILE_BYTES, SkippedLine};
use crate::audit::{Audit, By};
use crate::error::{Failure, Invalid, from_failures};

pub(crate) struct Blocks {
    pub registry: Registry,
    pub directory: Arc<Directory>,
    pub audit: Audit,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum BlockError {
    #[error("{0}")]
    NotFound(String),
    #[error("{0} is blocked already")]
    Exists(HostName),
    #[error("a server holds at most {0} block lists")]
    TooManyLists(usize),
    #[error("older replicas would ignore a block list: once none runs, run `firn migrate --finish`")]
    UpgradeUnfinished,
    #[error(transparent)]
    Denied(#[from] Denied),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Failed(Failure),
}

from_failures!(BlockError);

impl Blocks {
    /// Those that were blocked one by one: the first `limit` beyond `after`.
    pub async fn hosts(
        &self,
        actor: &Actor,
        after: &str,
        limit: usize,
    ) -> Result<Vec<BlockedHost>, BlockError> {
        actor.may(Action::ManageBlockedHosts, Resource::Server)?;
        Ok(self.registry.page(after, limit).await?)
    }

    /// The entry that blocks `host`, and the block list that it is on, if it is on one.
    pub async fn blocker(
        &self,
        actor: &Actor,
        host: &HostName,
    ) -> Result<Option<(HostName, Option<String>)>, BlockError> {
        actor.may(Action::ManageBlockedHosts, Resource::Server)?;
        self.directory.catch_up().await?;
        Ok(self
            .directory
            .snapshot()
            .blocker_of_host(host.as_str())
            .map(|(entry, list)| (entry.clone(), list.map(Into::into))))
    }

    pub async fn block(&self, actor: &Actor, name: HostName) -> Result<BlockedHost, BlockError> {
        actor.may(Action::ManageBlockedHosts, Resource::Server)?;
        let host = BlockedHost { name, created_at: UnixMillis::now() };
        if self.registry.put(None, &host).await? == Swap::Stale {
            return Err(BlockError::Exists(host.name));
        }
        self.directory.announce().await;
        self.audit.record([By::server_admin(actor).did("host.blocked", &host.name, json!({}))]).await?;
        Ok(host)
    }

    pub async fn unblock(&self, actor: &Actor, name: &str) -> Result<(), BlockError> {
        actor.may(Action::ManageBlockedHosts, Resource::Server)?;
        let not_blocked = || BlockError::NotFound(format!("{name} is not on the list of blocked hosts"));
        let host: HostName = name.parse().map_err(|_| not_blocked())?;
        if !self.registry.remove::<BlockedHost>(host.as_str()).await? {
            return Err(match self.directory.snapshot().blocker_of_host(host.as_str()) {
                Some((entry, Some(list))) => BlockError::NotFound(format!(
                    "{entry} is on the block list {list}: take it out of the file, and load that again"
                )),
                Some((parent, None)) => {
                    BlockError::NotFound(format!("{name} is blocked as a part of {parent}: unblock that"))
                }
                None => not_blocked(),
            });
        }
        self.directory.announce().await;
        Ok(self.audit.record([By::server_admin(actor).did("host.unblocked", host, json!({}))]).await?)
    }
}
