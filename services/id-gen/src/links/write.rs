//! Every write to a link passes through here. So each has its event for webhooks, is recorded in the link's history and the
//! audit log, and is announced to the caches if it may have changed anything. An announcement evicts the link, which they
//! could not read again if the store is away.

use backon::{ExponentialBuilder, Retryable};
use firn_access::Actor;
use firn_bus::Change;
use firn_core::audit::AuditEntry;
use firn_core::webhook::EventType;
use firn_core::{Link, LinkKey, UnixMillis};
use firn_store::links::{Claim, Event};
use firn_store::webhooks::{self, Announced};
use firn_store::{StoreError, Swap};
use serde_json::json;
use tracing::Instrument;

use super::{Links, history};
use crate::audit::By;
use crate::error::Failure;

/// An entry for each link of an import would double its writes.
const CODES_AN_ENTRY: usize = 200;

impl Links {
    /// `link` has been through [`Links::admit`], and itself records its creation.
    pub(super) async fn insert(&self, actor: &Actor, link: &Link) -> Result<Claim, Failure> {
        self.store.registry.announce(&link.workspace, || vec![creation(link)]).await?;
        let (store, link, key) = (self.store.links.clone(), link.clone(), link.key());
        let (audit, entry) = (self.audit.clone(), self.entry(actor, "link.created", &link));
        let changed = |outcome: &_| match outcome {
            Ok(Claim::Taken(_)) | Err(StoreError::NotSent(_)) => Vec::new(),
            _ => vec![key],
        };
        let insert = async move {
            let claim = store.insert(&link).await?;
            audit.record(Vec::from_iter((claim == Claim::Won).then_some(entry))).await.map(|()| claim)
        };
        self.announcing(insert, changed).await
    }

    /// [`Links::insert`] for many, which it tries a few times. After a failure nothing is announced: the caches
    /// remember for only seconds that a code is unknown.
    pub(crate) async fn insert_all(&self, actor: &Actor, links: Vec<Link>) -> Result<Vec<Claim>, Failure> {
        let announce =
            || self.store.registry.announce(actor.workspace(), || links.iter().map(creation).collect());
        announce.retry(ExponentialBuilder::new()).await?;
        let (store, keys) = (self.store.links.clone(), Vec::from_iter(links.iter().map(Link::key)));
        let won = |claims: &Result<Vec<Claim>, _>| {
            let claims = keys.into_iter().zip(claims.iter().flatten());
            claims.filter(|(_, claim)| **claim == Claim::Won).map(|(key, _)| key).collect()
        };
        let (audit, by, directory) = (self.audit.clone(), By::actor(actor), self.directory.clone());
        let insert = async move {
            let claims = (|| store.insert_all(&links)).retry(ExponentialBuilder::new()).await?;
            let mut made: Vec<_> = links
                .iter()
                .zip(&claims)
                .filter(|(_, claim)| **claim == Claim::Won)
                .map(|(link, _)| link)
                .collect();
            made.sort_by_key(|link| &link.domain);
            let groups =
                made.chunk_by(|a, b| a.domain == b.domain).flat_map(|group| group.chunks(CODES_AN_ENTRY));
            let entries: Vec<_> = groups
                .map(|group| {
                    let (domain, codes) = (
                        directory.domain_name(&group[0].domain),
                        Vec::from_iter(group.iter().map(|link| &link.code)),
                    );
                    let subject = if let [code] = &codes[..] {
                        code.to_string()
                    } else {
                        format!("{} links", codes.len())
                    };
                    by.did("link.imported", subject, json!({ "domain": domain, "codes": codes }))
                })
                .collect();
            (|| audit.record(entries.clone())).retry(ExponentialBuilder::new()).await.map(|()| claims)
        };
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
        let replacement = || {
            vec![Announced {
                event: if new.deleted { EventType::LinkDeleted } else { EventType::LinkUpdated },
                at: new.updated_at,
                change: webhooks::Change::replaced(&new, &event),
                tags: [&old.tags[..], &new.tags].concat(),
            }]
        };
        // Marking a tombstone for its purge is no news.
        let is_news = !(old.deleted && new.deleted);
        if is_news {
            self.store.registry.announce(&new.workspace, replacement).await?;
        }
        if old.workspace != new.workspace {
            self.store.registry.announce(&old.workspace, replacement).await?;
        }
        let entries = if is_news { self.entries_for(actor, &old, &new, &event) } else { Vec::new() };
        let gone = old.aliases.iter().filter(|code| !new.aliases.contains(code));
        let (keys, audit) =
            (new.codes().chain(gone).map(|code| new.key_with(code)).collect(), self.audit.clone());
        let changed = |outcome: &_| if let Err(StoreError::NotSent(_)) = outcome { Vec::new() } else { keys };
        let replace = async move {
            match store.replace(&old, &new, &event).await? {
                Swap::Done => audit.record(entries).await.map(|()| Some(new)),
                Swap::Stale => Ok(None),
            }
        };
        self.announcing(replace, changed).await
    }

    /// The row goes last, so that a purge which was cut short can be asked for again.
    pub(super) async fn erase(&self, actor: &Actor, tombstone: Link) -> Result<(), Failure> {
        // First, since nothing else will be left to tell of it.
        self.audit.record([self.entry(actor, "link.purged", &tombstone)]).await?;
        self.store.keep_proof_of_versions(&tombstone).await?;
        self.store.clicks.purge(&tombstone).await?;
        self.store.usage.forget(tombstone.id).await?;
        let (store, key) = (self.store.links.clone(), tombstone.key());
        // A tombstone that is marked for its purge never changes, so a stale purge means that another one came first.
        self.announcing(async move { store.purge(&tombstone).await.map(drop) }, |_| vec![key]).await
    }

    fn entry(&self, actor: &Actor, action: &str, link: &Link) -> AuditEntry {
        let details = json!({ "domain": self.directory.domain_name(&link.domain), "id": link.id });
        By::actor(actor).within(&link.workspace).did(action, link.shown_code(), details)
    }

    /// They name the fields and not their values, which a purge must be able to erase.
    fn entries_for(&self, actor: &Actor, old: &Link, new: &Link, event: &Event) -> Vec<AuditEntry> {
        let with = |action, link, name: &str, value| {
            let mut entry = self.entry(actor, action, link);
            entry.details.insert(name.into(), value);
            entry
        };
        if new.deleted {
            vec![self.entry(actor, "link.deleted", new)]
        } else if old.deleted {
            vec![self.entry(actor, "link.restored", new)]
        } else if old.workspace != new.workspace {
            vec![
                with("link.moved", old, "to", json!(new.workspace)),
                with("link.moved", new, "from", json!(old.workspace)),
            ]
        } else if old.owner != new.owner {
            vec![with("link.handed_over", new, "to", json!(new.owner_name))]
        } else {
            vec![with(
                "link.edited",
                new,
                "fields",
                event.changes.iter().map(|change| &*change.field).collect(),
            )]
        }
    }

    /// It is a task of its own, because the caller may be dropped while the write goes on.
    pub(super) async fn announcing<T: Send + 'static>(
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

fn creation(link: &Link) -> Announced {
    let change = webhooks::Change::Created(link.clone().into());
    Announced { event: EventType::LinkCreated, at: UnixMillis::now(), change, tags: link.tags.clone() }
}
