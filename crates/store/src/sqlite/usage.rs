//! The use of click limits, on SQLite.

use async_trait::async_trait;
use firn_core::Id;
use rusqlite::{Connection, OptionalExtension};

use super::Db;
use crate::Result;
use crate::usage::UsageStore;

pub(super) struct SqliteUsage(pub Db);

#[async_trait]
impl UsageStore for SqliteUsage {
    async fn used(&self, id: Id) -> Result<u64> {
        self.0.read("SELECT link_usage", move |db| used(db, id)).await
    }

    async fn take(&self, id: Id, wanted: u64, limit: u64) -> Result<u64> {
        self.0
            .write("UPDATE link_usage", move |db| {
                let used = used(db, id)?;
                let granted = wanted.min(limit.saturating_sub(used));
                if granted > 0 {
                    db.prepare_cached("REPLACE INTO link_usage VALUES (?, ?)")?
                        .execute([id.signed(), (used + granted) as i64])?;
                }
                Ok(granted)
            })
            .await
    }

    async fn forget(&self, id: Id) -> Result<()> {
        let delete = "DELETE FROM link_usage WHERE link = ?";
        self.0.write("DELETE link_usage", move |db| Ok(db.execute(delete, [id.signed()]).map(drop)?)).await
    }
}

fn used(db: &Connection, id: Id) -> Result<u64> {
    let mut select = db.prepare_cached("SELECT used FROM link_usage WHERE link = ?")?;
    Ok(select.query_row([id.signed()], |row| row.get::<_, i64>(0)).optional()?.unwrap_or(0) as u64)
}
