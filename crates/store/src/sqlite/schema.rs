//! Versioned migrations. A file records its version, and the oldest version whose programs may still use it.

use rusqlite::{Connection, TransactionBehavior};

use crate::OpenError;

pub(crate) struct Migration {
    /// Programs that know this schema version, or a later one, still work after the migration.
    usable_from: u32,
    scripts: &'static [&'static str],
    /// What SQL alone cannot do.
    then: fn(&Connection) -> crate::Result<()>,
}

/// Migration `n` makes version `n + 1`. A released one is never edited.
pub(super) const MAIN: &[Migration] = &[
    Migration {
        usable_from: 1,
        scripts: &[
            include_str!("../../migrations/sqlite/1-links.sql"),
            include_str!("../../migrations/sqlite/1-registry.sql"),
            include_str!("../../migrations/sqlite/1-usage.sql"),
            include_str!("../../migrations/sqlite/1-workers.sql"),
        ],
        then: |_| Ok(()),
    },
    // Programs of version 2 keep fields that they do not know, agree before they erase clicks,
    // keep the registry's change log, and know workspaces.
    Migration {
        usable_from: 1,
        scripts: &[
            include_str!("../../migrations/sqlite/2-links.sql"),
            include_str!("../../migrations/sqlite/2-audit.sql"),
            include_str!("../../migrations/sqlite/2-groups.sql"),
        ],
        then: super::links::rows::index_for_version_2,
    },
];

pub(super) const CLICKS: &[Migration] = &[
    Migration {
        usable_from: 1,
        scripts: &[include_str!("../../migrations/sqlite/1-clicks.sql")],
        then: |_| Ok(()),
    },
    Migration {
        usable_from: 1,
        scripts: &[include_str!("../../migrations/sqlite/2-clicks.sql")],
        then: |_| Ok(()),
    },
];

pub(super) fn migrate(
    connection: &mut Connection,
    place: &str,
    migrations: &[Migration],
) -> Result<(), OpenError> {
    let failed = |error: rusqlite::Error| OpenError::unavailable(&place, error);
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(failed)?;
    let found: u32 =
        transaction.pragma_query_value(None, "user_version", |row| row.get(0)).map_err(failed)?;
    let known = migrations.len() as u32;
    if found > known {
        let usable_from = "SELECT usable_from FROM schema_versions WHERE version = ?";
        let needed = transaction.query_row(usable_from, [found], |row| row.get(0)).unwrap_or(found);
        return if needed > known {
            Err(OpenError::TooNew { place: place.into(), needed, known })
        } else {
            Ok(())
        };
    }
    for (version, migration) in (1u32..).zip(migrations).skip(found as usize) {
        let record = format!(
            "CREATE TABLE IF NOT EXISTS schema_versions (version INTEGER PRIMARY KEY, usable_from INTEGER NOT NULL);
             INSERT INTO schema_versions VALUES ({version}, {});
             PRAGMA user_version = {version};",
            migration.usable_from
        );
        for script in migration.scripts.iter().chain([&record.as_str()]) {
            transaction.execute_batch(script).map_err(failed)?;
        }
        (migration.then)(&transaction).map_err(|error| OpenError::unavailable(&place, error))?;
    }
    transaction.commit().map_err(failed)
}

/// Keeps programs that know fewer than `migrations` from opening the file. A later version's row is left to it.
pub(super) fn finish_upgrade(connection: &Connection, migrations: &[Migration]) -> rusqlite::Result<()> {
    let raise =
        "UPDATE schema_versions SET usable_from = version WHERE version = ? AND usable_from < version";
    connection.execute(raise, [migrations.len() as u32]).map(drop)
}
