//! Clicks on SQLite.

pub(super) struct SqliteClicks(#[allow(dead_code)] super::Db);

impl SqliteClicks {
    pub(super) fn new(db: super::Db) -> Self {
        Self(db)
    }
}

impl crate::clicks::ClickStore for SqliteClicks {}
