//! Workers on SQLite.

pub(super) struct SqliteWorkers(#[allow(dead_code)] super::Db);

impl SqliteWorkers {
    pub(super) fn new(db: super::Db) -> Self {
        Self(db)
    }
}

impl crate::workers::WorkerStore for SqliteWorkers {}
