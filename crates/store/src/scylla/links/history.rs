//! A link's history. An event is written with the change itself, in the link's row, and is filed here before the next
//! change takes its place. So the history has every change that happened and none that did not.

use firn_core::{Id, Link};

use super::CqlLinks;
use crate::Result;

const VERSIONS_A_VOLUME: i64 = 1000;

impl CqlLinks {
    pub(super) async fn file_event(&self, id: Id, version: u32, event: Option<String>) -> Result<()> {
        let Some(event) = event else { return Ok(()) };
        let insert = "INSERT INTO link_history (link, volume, version, event) VALUES (?, ?, ?, ?)";
        let version = i64::from(version);
        self.cql
            .write("INSERT link_history", insert, (id.signed(), version / VERSIONS_A_VOLUME, version, event))
            .await
    }

    pub(super) async fn events(&self, id: Id, before: u32, limit: usize) -> Result<Vec<String>> {
        let (domain, code) = self.key_of(id).await?;
        let row = super::row(&self.cql, &domain, &code).await?.map(|(link, last)| (link.into_value(), last));
        let Some((link, last)) = row.filter(|(link, _)| link.id == id) else {
            return Ok(Vec::new());
        };
        // A restored link has its last event here rather than in its row.
        let below = i64::from(before).min(i64::from(link.version) + i64::from(last.is_none()));
        let mut events: Vec<String> = last.into_iter().filter(|_| link.version < before).collect();
        for volume in (0..=below / VERSIONS_A_VOLUME).rev() {
            if events.len() >= limit {
                break;
            }
            let select =
                "SELECT event FROM link_history WHERE link = ? AND volume = ? AND version < ? LIMIT ?";
            let values =
                (id.signed(), volume, below, (limit - events.len()).min(VERSIONS_A_VOLUME as usize) as i32);
            let rows: Vec<(String,)> = self.cql.rows("SELECT link_history", select, values).await?;
            events.extend(rows.into_iter().map(|(event,)| event));
        }
        events.truncate(limit);
        Ok(events)
    }

    pub(super) async fn erase_history(&self, link: &Link) -> Result<()> {
        for volume in 0..=i64::from(link.version) / VERSIONS_A_VOLUME {
            let delete = "DELETE FROM link_history WHERE link = ? AND volume = ?";
            self.cql.write("DELETE link_history", delete, (link.id.signed(), volume)).await?;
        }
        Ok(())
    }
}
