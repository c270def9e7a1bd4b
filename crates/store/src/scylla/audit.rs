//! The audit log on CQL: a partition for each workspace and period, and a list of those periods.

use std::collections::HashMap;

use async_trait::async_trait;
use firn_core::Workspace;
use firn_core::audit::AuditEntry;
use futures_util::future::try_join_all;
use parking_lot::Mutex;

use super::Cql;
use crate::Result;
use crate::audit::{AuditTable, Cursor};
use crate::document::Document;

const PERIOD_BITS: u32 = 20;
const PERIODS_AT_ONCE: i32 = 16;

pub(super) struct CqlAudit {
    cql: Cql,
    /// The last period that this process put in each workspace's list.
    listed: Mutex<HashMap<Workspace, i64>>,
}

impl CqlAudit {
    pub fn new(cql: Cql) -> Self {
        Self { cql, listed: Mutex::default() }
    }

    async fn write(&self, document: &Document<AuditEntry>) -> Result<()> {
        let AuditEntry { workspace, at, serial, .. } = document.value();
        let period = at.0 >> PERIOD_BITS;
        if self.listed.lock().get(workspace) != Some(&period) {
            let insert = "INSERT INTO audit_periods (workspace, period) VALUES (?, ?)";
            self.cql
                .write_batched("INSERT audit_periods", insert, workspace, (workspace.to_string(), period))
                .await?;
            self.listed.lock().insert(workspace.clone(), period);
        }
        let insert =
            "INSERT INTO audit_entries (workspace, period, at, serial, entry) VALUES (?, ?, ?, ?, ?)";
        let values = (workspace.to_string(), period, at.0, *serial, document.text().to_owned());
        self.cql.write_batched("INSERT audit_entries", insert, (workspace, period), values).await
    }
}

#[async_trait]
impl AuditTable for CqlAudit {
    async fn append(&self, entries: Vec<Document<AuditEntry>>) -> Result<()> {
        try_join_all(entries.iter().map(|entry| self.write(entry)).collect::<Vec<_>>()).await.map(drop)
    }

    async fn stretch(
        &self,
        workspace: &Workspace,
        before: Cursor,
        limit: usize,
    ) -> Result<Vec<(Cursor, String)>> {
        let (cql, workspace, mut entries) = (self.cql.majority(), workspace.as_str(), Vec::new());
        // One period first, since a busy one fills the page alone.
        let (mut newest, mut at_once) = (before.0 >> PERIOD_BITS, 1);
        while entries.len() < limit {
            let select = "SELECT period FROM audit_periods WHERE workspace = ? AND period <= ? LIMIT ?";
            let periods: Vec<(i64,)> =
                cql.rows("SELECT audit_periods", select, (workspace, newest, at_once)).await?;
            let Some(&(oldest,)) = periods.last() else { break };
            let select = "SELECT at, serial, entry FROM audit_entries \
                          WHERE workspace = ? AND period = ? AND (at, serial) < (?, ?) LIMIT ?";
            let wanted = (limit - entries.len()) as i32;
            let reads = periods.into_iter().map(|(period,)| {
                let values = (workspace, period, before.0, before.1, wanted);
                cql.rows::<(i64, i64, String)>("SELECT audit_entries", select, values)
            });
            let rows = try_join_all(reads).await?.into_iter().flatten();
            entries.extend(rows.map(|(at, serial, text)| (Cursor(at, serial), text)));
            (newest, at_once) = (oldest - 1, (at_once * 4).min(PERIODS_AT_ONCE));
        }
        entries.truncate(limit);
        Ok(entries)
    }
}
