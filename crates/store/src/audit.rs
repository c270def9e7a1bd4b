//! The audit log. Each workspace has its own, and entries are only ever added.

use std::sync::Arc;

use async_trait::async_trait;
use firn_core::audit::AuditEntry;
use firn_core::{UnixMillis, Workspace};
use serde_json::Value;

use crate::Result;
use crate::document::{self, Document, Readable};
pub use crate::links::Cursor;

/// How many entries a page may turn down before it hands back a cursor.
const MAX_PASSED_OVER: usize = 10_000;
const LATER_STRETCHES: usize = 500;
const NEWEST: Cursor = Cursor(i64::MAX, i64::MAX);

#[async_trait]
pub(crate) trait AuditTable: Send + Sync {
    /// It can be repeated.
    async fn append(&self, entries: Vec<Document<AuditEntry>>) -> Result<()>;

    /// The newest `limit` texts below `before`.
    async fn stretch(
        &self,
        workspace: &Workspace,
        before: Cursor,
        limit: usize,
    ) -> Result<Vec<(Cursor, String)>>;
}

impl Readable for AuditEntry {
    fn salvage(_: Value) -> Option<Self> {
        None
    }
}

#[derive(Clone)]
pub struct AuditLog(pub(crate) Arc<dyn AuditTable>);

#[derive(Debug, Clone, Default)]
pub struct AuditQuery {
    /// An action, or the part of one before its dot.
    pub action: Option<String>,
    /// A label, a key's name, or the ID of either.
    pub by: Option<String>,
    /// Part of the subject, or a code of an import.
    pub subject: Option<String>,
    pub from: Option<UnixMillis>,
    /// The first time that is left out.
    pub to: Option<UnixMillis>,
}

impl AuditQuery {
    fn admits(&self, entry: &AuditEntry) -> bool {
        let codes = entry.details.get("codes").and_then(Value::as_array);
        let is_action =
            |action: &String| entry.action == *action || entry.action.split('.').next() == Some(action);
        let is_by = |by: &String| entry.by.eq_ignore_ascii_case(by) || by.parse() == Ok(entry.by_id);
        let is_subject = |text: &String| {
            entry.subject.to_lowercase().contains(&text.to_lowercase())
                || codes.is_some_and(|codes| codes.iter().any(|code| code == text))
        };
        self.action.as_ref().is_none_or(is_action)
            && self.by.as_ref().is_none_or(is_by)
            && self.subject.as_ref().is_none_or(is_subject)
    }
}

impl AuditLog {
    pub async fn append(&self, entries: Vec<AuditEntry>) -> Result<()> {
        self.0.append(entries.into_iter().map(Document::of).collect::<Result<_>>()?).await
    }

    /// Newest first. A page can be short, or empty, and still have a cursor.
    pub async fn page(
        &self,
        workspace: &Workspace,
        query: &AuditQuery,
        cursor: Option<Cursor>,
        limit: usize,
    ) -> Result<(Vec<AuditEntry>, Option<Cursor>)> {
        let end = query.to.map_or(NEWEST, |to| Cursor(to.0, 0));
        let (mut entries, mut covered) = (Vec::new(), cursor.unwrap_or(NEWEST).min(end));
        for wanted in [limit + 1].into_iter().chain([LATER_STRETCHES; MAX_PASSED_OVER / LATER_STRETCHES]) {
            let stretch = self.0.stretch(workspace, covered, wanted).await?;
            for (place, text) in &stretch {
                if query.from > Some(UnixMillis(place.0)) {
                    return Ok((entries, None));
                }
                if let Some(entry) = document::decode_or_skip(text).filter(|entry| query.admits(entry)) {
                    if entries.len() == limit {
                        return Ok((entries, Some(covered)));
                    }
                    entries.push(entry);
                }
                covered = *place;
            }
            if stretch.len() < wanted {
                return Ok((entries, None));
            }
        }
        Ok((entries, Some(covered)))
    }

    /// For a backup: the entries as they are stored.
    pub(crate) async fn stored(
        &self,
        workspace: &Workspace,
        cursor: Option<Cursor>,
        limit: usize,
    ) -> Result<(Vec<String>, Option<Cursor>)> {
        let stretch = self.0.stretch(workspace, cursor.unwrap_or(NEWEST), limit).await?;
        let next = stretch.get(limit - 1).map(|(last, _)| *last);
        Ok((stretch.into_iter().map(|(_, text)| text).collect(), next))
    }
}
