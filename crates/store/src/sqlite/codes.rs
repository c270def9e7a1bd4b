//! Codes on SQLite.

pub(super) struct SqliteCodes(#[allow(dead_code)] super::Db);

impl SqliteCodes {
    pub(super) fn new(db: super::Db) -> Self {
        Self(db)
    }
}

impl crate::codes::CodeStore for SqliteCodes {}
