//! Every write to a link passes through here. So each is recorded in the link's history, and is announced to the
//! caches if it may have changed anything. An announcement evicts the link, which they could not read again if the store
//! is away.

use backon::{ExponentialBuilder, Retryable};
use firn_access::Actor;
use firn_bus::Change;
use firn_core::{Link, LinkKey, UnixMillis};
use firn_store::links::Claim;
use firn_store::{StoreError, Swap};
use tracing::Instrument;

use super::{Links, history};
use crate::error::Failure;

impl Links {
    /// `link` has been through [`Links::admit`], and itself records its creation.
    pub(super) async fn insert(&self, link: &Link) -> Result<Claim, Failure> {
        let (store, link, key) = (self.store.links.clone(), link.clone(), link.key());
        let changed = |outcome: &_| match outcome {
            Ok(Claim::Taken(_)) | Err(StoreError::NotSent(_)) => Vec::new(),
            _ => vec![key],
        };
        self.announcing(async move { store.insert(&link).await }, changed).await
    }

    /// [`Links::insert`] for many, which it tries a few times. After a failure nothing is announced: the caches
    /// remember for only seconds that a code is unknown.
    pub(crate) async fn insert_all(&self, links: Vec<Link>) -> Result<Vec<Claim>, Failure> {
        let (store, keys) = (self.store.links.clone(), Vec::from_iter(links.iter().map(Link::key)));
        let won = |claims: &Result<Vec<Claim>, _>| {
            let claims = keys.into_iter().zip(claims.iter().flatten());
            claims.filter(|(_, claim)| **claim == Claim::Won).map(|(key, _)| key).collect()
        };
        let insert = async move { (|| store.insert_all(&links)).retry(ExponentialBuilder::new()).await };
        self.announcing(insert, won).await
    }

    /// Stores `new` as the version after `old`. `None` if someone else wrote that version first.
    pub(super) async fn replace(
        &self,
        actor: &Actor,
        old: Link,
        mut new: Link,
    ) -> Result<Option<Link>, Failure> {
        new.version = old.version + 1;
        new.updated_at = UnixMillis::now().max(old.updated_at);
        let (store, event) = (self.store.links.clone(), history::event(actor, &old, &new));
        let key = new.key();
        let changed =
            |outcome: &_| if let Err(StoreError::NotSent(_)) = outcome { Vec::new() } else { vec![key] };
        let replace =
            async move { Ok((store.replace(&old, &new, &event).await? == Swap::Done).then_some(new)) };
        self.announcing(replace, changed).await
    }

    /// The row goes last, so that a purge which was cut short can be asked for again.
    pub(super) async fn erase(&self, tombstone: Link) -> Result<(), Failure> {
        self.store.clicks.purge(&tombstone).await?;
        self.store.usage.forget(tombstone.id).await?;
        let (store, key) = (self.store.links.clone(), tombstone.key());
        // A tombstone never changes, so a stale purge means that another one came first.
        self.announcing(async move { store.purge(&tombstone).await.map(drop) }, |_| vec![key]).await
    }

    /// It is a task of its own, because the caller may be dropped while the write goes on.
    async fn announcing<T: Send + 'static>(
        &self,
        write: impl Future<Output = Result<T, StoreError>> + Send + 'static,
        changed: impl FnOnce(&Result<T, StoreError>) -> Vec<LinkKey> + Send + 'static,
    ) -> Result<T, Failure> {
        let bus = self.bus.clone();
        let task = async move {
            let outcome = write.await;
            let keys = changed(&outcome);
            if !keys.is_empty() {
                bus.announce(Change::Links(keys.into()));
            }
            outcome
        };
        Ok(tokio::spawn(task.in_current_span()).await.map_err(Failure::internal)??)
    }
}
