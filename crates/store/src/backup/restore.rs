//! Fills a store from a backup that was read to its end first. Every write can be repeated, so a restore that was
//! interrupted is finished by running it again.

use std::io::{Read, Seek};

use firn_core::{Link, UnixMillis};
use serde::{Deserialize, Serialize};

use super::check::Check;
use super::format::{Part, Reader, SavedLink};
use super::{BackupError, Contents};
use crate::Store;
use crate::document::Document;
use crate::links::Claim;
use crate::registry::Record;
use crate::workers::{IdState, restore_id_state};

const BATCH: usize = 2000;
const BATCH_BYTES: usize = 8 << 20;
const EVENTS_A_WRITE: usize = 16;
const ENTRIES_A_WRITE: usize = 256;

/// Holding one proves that the file is whole, and that all of it can be restored.
pub struct Verified<R> {
    file: R,
    contents: Contents,
    ids: IdState,
}

/// In the store for as long as a restore is unfinished. It lets that backup alone be restored over its own links.
#[derive(Serialize, Deserialize)]
struct Restoring(Contents);

const RESTORING: &str = "restoring";

impl Record for Restoring {
    const KIND: &'static str = "backup";
    fn name(&self) -> String {
        RESTORING.into()
    }
}

impl<R: Read + Seek> Verified<R> {
    pub fn read(mut file: R) -> Result<Self, BackupError> {
        let (mut reader, mut check) = (Reader::begin(&mut file)?, Check::default());
        while let Some(part) = reader.next()? {
            check.part(part)?;
        }
        let contents = reader.contents;
        Ok(Self { file, contents, ids: check.finish()? })
    }

    pub fn contents(&self) -> Contents {
        self.contents
    }

    /// Reading the file blocks the caller's thread.
    pub async fn restore(mut self, store: &Store, now: UnixMillis) -> Result<(), BackupError> {
        let unfinished = store.registry.get::<Restoring>(RESTORING).await?;
        if unfinished.is_none_or(|stored| stored.record.0 != self.contents) {
            require_no_links(store).await?;
        }
        // First, so that however far this gets, no restored ID is minted again.
        restore_id_state(store, &self.ids, now).await??;
        store.registry.set(&Restoring(self.contents)).await?;
        let (mut reader, mut links, mut bytes) = (Reader::begin(&mut self.file)?, Vec::new(), 0);
        let (audit, mut entries, mut webhooks) = (&store.registry.audit_log().0, Vec::new(), Vec::new());
        while let Some(part) = reader.next()? {
            if entries.len() == ENTRIES_A_WRITE {
                audit.append(std::mem::take(&mut entries)).await?;
            }
            if links.len() == BATCH || bytes > BATCH_BYTES || !matches!(part, Part::Link(_)) {
                insert(store, std::mem::take(&mut links)).await?;
                bytes = 0;
            }
            match part {
                Part::Link(saved) => {
                    bytes += saved.link.text().len();
                    links.push(prepare(store, *saved).await?);
                }
                Part::Domain(domain) => store.registry.restore(&domain).await?,
                Part::Key(key) => store.registry.restore(&key).await?,
                Part::BlockedHost(host) => store.registry.restore(&host).await?,
                Part::BlockList(part) => store.registry.restore(&part).await?,
                Part::Tag(tag) => store.registry.restore(&tag).await?,
                Part::Workspace(workspace) => store.registry.restore(&workspace).await?,
                Part::Person(person) => store.registry.restore(&*person).await?,
                Part::Login(login) => store.registry.restore(&login).await?,
                Part::Member(member) => store.registry.restore(&member).await?,
                Part::Invitation(invitation) => store.registry.restore(&invitation).await?,
                Part::MovedLink(moved) => store.registry.restore(&moved).await?,
                Part::KeyUse(used) => store.registry.restore(&used).await?,
                Part::SigningSecret(secret) => store.registry.restore(&secret).await?,
                Part::Share(share) => store.registry.restore(&share).await?,
                Part::Image(image) => store.registry.restore(&image).await?,
                Part::SheetRow(row) => store.registry.restore(&row).await?,
                Part::Conversion(conversion) => {
                    store.registry.restore(&conversion).await?;
                    store.registry.list_conversion(conversion.value()).await?;
                }
                Part::Customer(customer) => store.registry.restore(&customer).await?,
                Part::Payment(payment) => store.registry.restore(&payment).await?,
                Part::StripeSecret(secret) => store.registry.restore(&secret).await?,
                Part::Webhook(webhook) => webhooks.push(webhook),
                Part::WebhookProgress(progress) => store.registry.restore(&*progress).await?,
                Part::WaitingEvent(row) => store.registry.groups.put(vec![row]).await?,
                Part::PurgedVersions(versions) => store.registry.restore(&versions).await?,
                Part::Audit(entry) => entries.push(entry),
                Part::Statistics(chunk) => store.clicks.restore(chunk).await?,
                Part::Ids(_) | Part::End(_) => {}
            }
        }
        insert(store, links).await?;
        audit.append(entries).await?;
        // Last, since a server that is running begins to send at once.
        for webhook in &webhooks {
            store.registry.restore(webhook).await?;
        }
        Ok(store.registry.remove::<Restoring>(RESTORING).await.map(drop)?)
    }
}

async fn require_no_links(store: &Store) -> Result<(), BackupError> {
    let mut cursor = None;
    loop {
        match store.links.list_stored(cursor, 100).await? {
            (links, _) if !links.is_empty() => return Err(BackupError::NotEmpty),
            (_, None) => return Ok(()),
            (_, next) => cursor = next,
        }
    }
}

/// Before the link is there to be visited, so that a spent one is never open.
async fn prepare(
    store: &Store,
    SavedLink { link, used, history }: SavedLink<'_>,
) -> Result<Document<Link>, BackupError> {
    let id = link.value().id;
    if used > 0 {
        store.usage.take(id, used, used).await?;
    }
    for events in history.chunks(EVENTS_A_WRITE) {
        let events = events.iter().map(|event| Document::read(event.0.to_string()));
        store.links.put_history_stored(id, events.collect::<Result<_, _>>()?).await?;
    }
    Ok(link)
}

async fn insert(store: &Store, mut links: Vec<Document<Link>>) -> Result<(), BackupError> {
    if links.is_empty() {
        return Ok(());
    }
    // They were saved newest first, and links of one millisecond are listed in the order of their insertion.
    links.reverse();
    match store.links.insert_stored(links).await?.into_iter().find(|claim| *claim != Claim::Won) {
        Some(Claim::Taken(holder)) => Err(BackupError::CodeTaken(holder.code.to_string())),
        _ => Ok(()),
    }
}
