//! Saves a store that is in use. It is no snapshot, but each link is whole, and whatever a link needs is read after it.

use std::io::Write;

use firn_core::{Link, UnixMillis};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::format::{Part, SavedLink, Writer};
use super::{BackupError, Contents};
use crate::links::{Event, LinkQuery};
use crate::workers::save_id_state;
use crate::{Result, Store};

const PAGE: usize = 1000;
const READS: usize = 8;

/// Writing to `to` blocks the caller's thread.
pub async fn save(store: &Store, to: impl Write) -> Result<Contents, BackupError> {
    let mut writer = Writer::begin(to, UnixMillis::now())?;
    let mut query = LinkQuery { with_deleted: true, limit: PAGE, ..LinkQuery::default() };
    loop {
        let page = store.links.list(&query).await?;
        let mut links = stream::iter(page.links).map(|link| saved(store, link)).buffered(READS);
        while let Some(link) = links.try_next().await? {
            writer.add(Part::Link(Box::new(link)))?;
        }
        query.cursor = page.next;
        if query.cursor.is_none() {
            break;
        }
    }
    store.registry.all().await?.into_iter().try_for_each(|domain| writer.add(Part::Domain(domain)))?;
    store.registry.all().await?.into_iter().try_for_each(|key| writer.add(Part::Key(key)))?;
    store.registry.all().await?.into_iter().try_for_each(|host| writer.add(Part::BlockedHost(host)))?;
    store.registry.all().await?.into_iter().try_for_each(|tag| writer.add(Part::Tag(tag)))?;
    let mut chunks = store.clicks.backup();
    while let Some(chunk) = chunks.try_next().await? {
        writer.add(Part::Statistics(chunk))?;
    }
    writer.add(Part::Ids(save_id_state(store).await?))?;
    writer.end()
}

async fn saved(store: &Store, link: Link) -> Result<SavedLink> {
    let was_edited = link.version > 1;
    // Usage outlives a limit that was taken off.
    let used = if was_edited || link.max_clicks.is_some() { store.usage.used(link.id).await? } else { 0 };
    let mut history: Vec<Event> = Vec::new();
    let mut has_more = was_edited;
    while has_more {
        let before = history.last().map_or(link.version.saturating_add(1), |oldest| oldest.version);
        let page = store.links.history(link.id, before, PAGE).await?;
        has_more = page.len() == PAGE;
        history.extend(page);
    }
    Ok(SavedLink { link, used, history })
}
