//! Entries of the audit log, as they are stored. None holds a secret, or a link's destination.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Id, UnixMillis, Workspace};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AuditEntry {
    pub workspace: Workspace,
    pub at: UnixMillis,
    /// Orders the entries of one millisecond. It is never negative.
    pub serial: i64,
    /// A person's e-mail address, or a key's name.
    pub by: String,
    pub by_id: Id,
    /// `person` or `key`.
    pub by_kind: String,
    /// Such as `link.purged`.
    pub action: String,
    pub subject: String,
    pub details: Map<String, Value>,
}
