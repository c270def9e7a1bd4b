//! Saves a store that is in use. It is no snapshot, but each link is whole, and whatever a link needs is read after it.

use std::collections::HashSet;
use std::io::Write;

use firn_core::person::Person;
use firn_core::workspace::WorkspaceRecord;
use firn_core::{Link, UnixMillis, Workspace};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::format::{Part, SavedEvent, SavedLink, Writer};
use super::{BackupError, Contents};
use crate::document::{self, Document, Readable};
use crate::groups::GroupedRow;
use crate::links::Event;
use crate::registry::Record;
use crate::webhooks::Progress;
use crate::workers::save_id_state;
use crate::{Result, Store, StoreError};

const PAGE: usize = 1000;
const READS: usize = 8;

pub struct Saved {
    pub contents: Contents,
    /// Names the records that this version cannot read, and that are therefore not in the backup.
    pub left_out: Vec<String>,
}

/// Fails unless every record was saved. Writing to `to` blocks the caller's thread.
pub async fn save(store: &Store, to: impl Write) -> Result<Contents, BackupError> {
    let Saved { contents, left_out } = save_readable(store, to).await?;
    left_out.into_iter().next().map_or(Ok(contents), |record| Err(StoreError::corrupt(record).into()))
}

/// Like [`save`], but a record that cannot be read costs only itself.
pub async fn save_readable(store: &Store, to: impl Write) -> Result<Saved, BackupError> {
    let (began, mut left_out) = (UnixMillis::now(), Vec::new());
    let block_lists = records(store, &mut left_out).await?;
    let has_shards = store.registry.topology().await?.shards().count() > 1;
    // Inviting the first person is in this log too.
    let has_audit_log = !store.registry.audit_log().stored(&Workspace::DEFAULT, None, 1).await?.0.is_empty();
    let has_workspaces = !store.registry.page::<WorkspaceRecord>("", 1).await?.is_empty();
    let is_version_2 = has_shards || has_audit_log || has_workspaces || !block_lists.is_empty();
    let mut writer = Writer::begin(to, began, is_version_2)?;
    block_lists.into_iter().try_for_each(|part| writer.add(Part::BlockList(part)))?;
    let (mut cursor, mut aliases) = (None, HashSet::new());
    loop {
        let (texts, next) = store.links.list_stored(cursor, PAGE).await?;
        let links = readable(texts, "link", &mut left_out);
        let mut links = stream::iter(links).map(|link| saved(store, link)).buffered(READS);
        while let Some((link, events_left_out)) = links.try_next().await? {
            // With their link, since the list may have passed the place of one that was added meanwhile.
            for alias in &link.link.value().aliases {
                if let Some(row) = store.links.get_current(&link.link.value().key_with(alias)).await?
                    && row.alias_of.is_some()
                    && aliases.insert(row.key())
                {
                    let row = SavedLink { link: Document::of(row)?, used: 0, history: Vec::new() };
                    writer.add(Part::Link(Box::new(row)))?;
                }
            }
            if link.link.value().alias_of.is_none() || aliases.insert(link.link.value().key()) {
                writer.add(Part::Link(Box::new(link)))?;
            }
            left_out.extend(events_left_out);
        }
        cursor = next;
        if cursor.is_none() {
            break;
        }
    }
    add_all(store, &mut writer, &mut left_out, Part::Domain).await?;
    add_all(store, &mut writer, &mut left_out, Part::Key).await?;
    add_all(store, &mut writer, &mut left_out, Part::BlockedHost).await?;
    add_all(store, &mut writer, &mut left_out, Part::Tag).await?;
    add_teams(store, &mut writer, &mut left_out).await?;
    if is_version_2 {
        add_all(store, &mut writer, &mut left_out, Part::KeyUse).await?;
        add_all(store, &mut writer, &mut left_out, Part::SigningSecret).await?;
        add_all(store, &mut writer, &mut left_out, Part::Image).await?;
        add_all(store, &mut writer, &mut left_out, Part::SheetRow).await?;
    }
    add_all(store, &mut writer, &mut left_out, Part::Share).await?;
    add_all(store, &mut writer, &mut left_out, Part::Conversion).await?;
    add_all(store, &mut writer, &mut left_out, Part::Customer).await?;
    add_all(store, &mut writer, &mut left_out, Part::Payment).await?;
    add_all(store, &mut writer, &mut left_out, Part::StripeSecret).await?;
    // Before the clicks, so that no cursor is ahead of them.
    add_webhooks(store, &mut writer, &mut left_out).await?;
    let mut chunks = store.clicks.backup();
    while let Some(chunk) = chunks.try_next().await? {
        writer.add(Part::Statistics(chunk))?;
    }
    writer.add(Part::Ids(save_id_state(store).await?))?;
    Ok(Saved { contents: writer.end()?, left_out })
}

async fn add_all<T: Record>(
    store: &Store,
    writer: &mut Writer<impl Write>,
    left_out: &mut Vec<String>,
    part: fn(Document<T>) -> Part<'static>,
) -> Result<(), BackupError> {
    let mut after = String::new();
    loop {
        let (mut names, texts): (Vec<_>, Vec<_>) =
            store.registry.table.page(T::KIND, &after, T::PAGE).await?.into_iter().unzip();
        readable(texts, T::KIND, left_out).into_iter().try_for_each(|record| writer.add(part(record)))?;
        let is_full = names.len() == T::PAGE;
        let Some(last) = names.pop().filter(|_| is_full) else { return Ok(()) };
        after = last;
    }
}

async fn add_teams(
    store: &Store,
    writer: &mut Writer<impl Write>,
    left_out: &mut Vec<String>,
) -> Result<(), BackupError> {
    for person in records::<Person>(store, left_out).await? {
        let signed_out = person.edited(&Person { sessions: Vec::new(), ..person.value().clone() })?;
        writer.add(Part::Person(Box::new(Document::read(signed_out)?)))?;
    }
    add_all(store, writer, left_out, Part::Login).await?;
    add_all(store, writer, left_out, Part::Member).await?;
    add_all(store, writer, left_out, Part::Invitation).await?;
    add_all(store, writer, left_out, Part::MovedLink).await?;
    let mut workspaces = vec![Workspace::DEFAULT];
    for workspace in records::<WorkspaceRecord>(store, left_out).await? {
        workspaces.push(workspace.value().name.clone());
        writer.add(Part::Workspace(workspace))?;
    }
    for workspace in workspaces {
        let mut cursor = None;
        loop {
            let (texts, next) = store.registry.audit_log().stored(&workspace, cursor, PAGE).await?;
            readable(texts, "audit entry", left_out)
                .into_iter()
                .try_for_each(|entry| writer.add(Part::Audit(entry)))?;
            cursor = next;
            if cursor.is_none() {
                break;
            }
        }
    }
    Ok(())
}

async fn add_webhooks(
    store: &Store,
    writer: &mut Writer<impl Write>,
    left_out: &mut Vec<String>,
) -> Result<(), BackupError> {
    add_all(store, writer, left_out, Part::Webhook).await?;
    for stored in records::<Progress>(store, left_out).await? {
        let Progress { webhook, first_epoch, open_epoch, .. } = *stored.value();
        let unheld = stored.edited(&Progress { holder: None, ..stored.value().clone() })?;
        writer.add(Part::WebhookProgress(Box::new(Document::read(unheld)?)))?;
        for group in (first_epoch..=open_epoch).map(|epoch| store.registry.outbox(webhook).group(epoch)) {
            let mut written = Ok(());
            let add = |name: &str, body: &str| {
                let row = GroupedRow { group: group.clone(), name: name.into(), body: body.into() };
                written = writer.add(Part::WaitingEvent(row));
                written.is_ok()
            };
            store.registry.groups.each(&group, "", add).await?;
            written?;
        }
    }
    add_all(store, writer, left_out, Part::PurgedVersions).await
}

async fn records<T: Record>(store: &Store, left_out: &mut Vec<String>) -> Result<Vec<Document<T>>> {
    Ok(readable(store.registry.texts::<T>().await?, T::KIND, left_out))
}

fn readable<T: Readable>(texts: Vec<String>, kind: &str, left_out: &mut Vec<String>) -> Vec<Document<T>> {
    let read = |text: String| {
        let document = Document::read(text.clone());
        left_out.extend(document.is_err().then(|| format!("{kind}: {}", document::name_of(&text))));
        document.ok()
    };
    texts.into_iter().filter_map(read).collect()
}

/// Also names the events that were left out.
async fn saved(store: &Store, document: Document<Link>) -> Result<(SavedLink<'static>, Vec<String>)> {
    let link = document.value();
    let was_edited = link.version > 1;
    // Usage outlives a limit that was taken off.
    let used = if was_edited || link.max_clicks.is_some() { store.usage.used(link.id).await? } else { 0 };
    let (mut history, mut left_out) = (Vec::new(), Vec::new());
    let mut before = was_edited.then(|| link.version.saturating_add(1));
    while let Some(version) = before {
        let texts = store.links.history_stored(link.id, version, PAGE).await?;
        let has_more = texts.len() == PAGE;
        let events = readable::<Event>(texts, &format!("event of the link {}", link.code), &mut left_out);
        before = events.last().filter(|_| has_more).map(|oldest| oldest.value().version);
        history.extend(events.iter().map(|event| SavedEvent(event.text().to_owned().into())));
    }
    Ok((SavedLink { link: document, used, history }, left_out))
}
