//! Every write to a link passes through here. So each is recorded in the link's history, and is announced to the
//! caches whatever its outcome.

use std::sync::Arc;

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
        let (store, link) = (self.store.links.clone(), link.clone());
        self.announcing([link.key()].into(), async move { store.insert(&link).await }).await
    }

    /// [`Links::insert`] for many, which it tries a few times.
    pub(crate) async fn insert_all(&self, links: Vec<Link>) -> Result<Vec<Claim>, Failure> {
        let (store, keys) = (self.store.links.clone(), links.iter().map(Link::key).collect());
        self.announcing(
            keys,
            async move { (|| store.insert_all(&links)).retry(ExponentialBuilder::new()).await },
        )
        .await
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
        self.announcing([new.key()].into(), async move {
            Ok((store.replace(&old, &new, &event).await? == Swap::Done).then_some(new))
        })
        .await
    }

    /// The row goes last, so that a purge which was cut short can be asked for again.
    pub(super) async fn erase(&self, tombstone: Link) -> Result<(), Failure> {
        self.store.clicks.purge(&tombstone).await?;
        self.store.usage.forget(tombstone.id).await?;
        let store = self.store.links.clone();
        // A tombstone never changes, so a stale purge means that another one came first.
        self.announcing([tombstone.key()].into(), async move { store.purge(&tombstone).await.map(drop) })
            .await
    }

    /// It is a task of its own, because the caller may be dropped while the write goes on.
    async fn announcing<T: Send + 'static>(
        &self,
        keys: Arc<[LinkKey]>,
        write: impl Future<Output = Result<T, StoreError>> + Send + 'static,
    ) -> Result<T, Failure> {
        let bus = self.bus.clone();
        let task = async move {
            let outcome = write.await;
            bus.announce(Change::Links(keys));
            outcome
        };
        Ok(tokio::spawn(task.in_current_span()).await.map_err(Failure::internal)??)
    }
}
