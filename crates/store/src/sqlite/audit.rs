//! The audit log on SQLite.

use async_trait::async_trait;
use firn_core::Workspace;
use firn_core::audit::AuditEntry;
use rusqlite::{Connection, params};

use super::Db;
use crate::Result;
use crate::audit::{AuditTable, Cursor};
use crate::document::Document;

pub(super) struct SqliteAudit(pub Db);

#[async_trait]
impl AuditTable for SqliteAudit {
    async fn append(&self, entries: Vec<Document<AuditEntry>>) -> Result<()> {
        self.0
            .write("INSERT audit", move |db| {
                let mut insert = db.prepare_cached("REPLACE INTO audit VALUES (?, ?, ?, ?)")?;
                for document in &entries {
                    let AuditEntry { workspace, at, serial, .. } = document.value();
                    insert.execute(params![workspace.as_str(), at.0, serial, document.text()])?;
                }
                Ok(())
            })
            .await
    }

    async fn stretch(
        &self,
        workspace: &Workspace,
        before: Cursor,
        limit: usize,
    ) -> Result<Vec<(Cursor, String)>> {
        let values = (workspace.to_string(), before.0, before.1, limit as i64);
        let work = move |db: &Connection| {
            let mut select = db.prepare_cached(
                "SELECT at, serial, entry FROM audit WHERE workspace = ? AND (at, serial) < (?, ?)
                 ORDER BY at DESC, serial DESC LIMIT ?",
            )?;
            let rows = select.query_map(values, |row| Ok((Cursor(row.get(0)?, row.get(1)?), row.get(2)?)))?;
            Ok(rows.collect::<Result<_, _>>()?)
        };
        self.0.read("SELECT audit", work).await
    }
}
