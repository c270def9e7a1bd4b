//! A worker's permanent row. It is never deleted, since it remembers how far the worker's time is spoken for.

use serde::{Deserialize, Serialize};

use super::Node;
use crate::UnixMillis;

/// Its serde form is stored, so fields are only ever added, with defaults.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkerRow {
    pub node: Node,
    /// Counts the writes, from 1. A store accepts a row only over the revision before it.
    pub revision: i64,
    pub holder: Option<Holder>,
    /// Keeps others from taking the number. Uniqueness does not depend on it.
    pub lease_expires_at: UnixMillis,
    /// The holder alone may mint timestamps from here up to `reserved_until`.
    pub reserved_from: UnixMillis,
    /// No ID of this worker has this timestamp or a later one.
    pub reserved_until: UnixMillis,
}

/// One life of one process.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holder {
    /// Random.
    pub token: u64,
    /// For people: its host and process ID.
    pub name: String,
}

impl WorkerRow {
    /// How a worker that has no row yet is seen.
    pub fn unused(node: Node) -> Self {
        let never = UnixMillis(0);
        Self {
            node,
            revision: 0,
            holder: None,
            lease_expires_at: never,
            reserved_from: never,
            reserved_until: never,
        }
    }

    pub fn holder_at(&self, now: UnixMillis) -> Option<&Holder> {
        self.holder.as_ref().filter(|_| now < self.lease_expires_at)
    }

    /// The next revision: free for whoever comes at `from` or later.
    pub fn vacated(&self, from: UnixMillis) -> Self {
        Self {
            revision: self.revision + 1,
            reserved_from: from,
            reserved_until: from,
            ..Self::unused(self.node)
        }
    }
}
