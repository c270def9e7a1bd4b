//! Whether an announced change was made.

use firn_core::conversion::Conversion;
use firn_core::{Id, Link};
use serde::{Deserialize, Serialize};

use crate::links::Event;
use crate::registry::Record;
use crate::{Result, Store};

const EVENTS_A_READ: usize = 1000;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Created(Box<Link>),
    /// The link afterwards, and a digest of the entry in its history.
    Replaced(Box<Link>, u64),
    /// The conversion afterwards.
    Converted(Box<Conversion>),
}

impl Change {
    pub fn replaced(link: &Link, event: &Event) -> Self {
        Self::Replaced(link.clone().into(), digest(event))
    }
}

/// It is stored, so it can never change.
fn digest(event: &Event) -> u64 {
    let changes = event.changes.iter().map(|change| (&change.field, &change.to));
    let essence = serde_json::json!([event.version, event.at, changes.collect::<Vec<_>>()]);
    siphasher::sip::SipHasher13::new().hash(essence.to_string().as_bytes())
}

/// Stands in for the history of a purged link, so that its events that still wait can be told from those that failed.
#[derive(Serialize, Deserialize)]
pub struct PurgedVersions {
    link: Id,
    digests: Vec<u64>,
}

impl Record for PurgedVersions {
    const KIND: &'static str = "purged_versions/";
    fn name(&self) -> String {
        self.link.to_string()
    }
}

impl Store {
    /// `None` if it was not made, and still may be.
    pub async fn was_made(&self, change: &Change) -> Result<Option<bool>> {
        let (link, wanted) = match change {
            Change::Created(link) => (link, None),
            Change::Replaced(link, digest) => (link, Some(*digest)),
            Change::Converted(conversion) => return self.was_stored(conversion).await,
        };
        let holder = self.links.get_current(&link.key()).await?;
        if let Some(stored) = holder.as_ref().filter(|holder| holder.id == link.id) {
            let Some(wanted) = wanted else { return Ok(Some(true)) };
            if stored.version < link.version {
                return Ok(None);
            }
            let events = self.links.history(link.id, link.version + 1, 1).await?;
            let event = events.first().filter(|event| event.version == link.version);
            return Ok(event.map(|event| digest(event) == wanted));
        }
        match wanted {
            None if self.links.was_purged(link.id).await? => Ok(Some(true)),
            None => Ok(holder.map(|_| false)),
            Some(wanted) => {
                let purged = self.registry.get::<PurgedVersions>(&link.id.to_string()).await?;
                Ok(purged.map(|purged| purged.record.digests.contains(&wanted)))
            }
        }
    }

    async fn was_stored(&self, announced: &Conversion) -> Result<Option<bool>> {
        let Some(stored) = self.registry.get::<Conversion>(&announced.id).await? else { return Ok(None) };
        let mut stored = stored.record;
        if stored.refunds.len() < announced.refunds.len() {
            return Ok(None);
        }
        stored.refunds.truncate(announced.refunds.len());
        Ok(Some(stored == *announced))
    }

    /// Call it before a link is purged.
    pub async fn keep_proof_of_versions(&self, link: &Link) -> Result<()> {
        let workspaces = [&link.workspace, link.first_workspace()];
        let (now, first) = (
            self.registry.subscribers(workspaces[0]).await?,
            self.registry.subscribers(workspaces[1]).await?,
        );
        if now.is_empty() && first.is_empty() {
            return Ok(());
        }
        let (mut digests, mut before) = (Vec::new(), link.version.saturating_add(1));
        loop {
            let events = self.links.history(link.id, before, EVENTS_A_READ).await?;
            digests.extend(events.iter().map(digest));
            let Some(oldest) = events.get(EVENTS_A_READ - 1) else { break };
            before = oldest.version;
        }
        self.registry.get_or_create(PurgedVersions { link: link.id, digests }).await.map(drop)
    }
}
