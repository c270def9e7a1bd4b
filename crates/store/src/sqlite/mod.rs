//! The store of `firn serve`: two SQLite files in the data folder. Clicks have their own, so that taking them in
//! never holds up the creation of a link.

mod audit;
mod clicks;
mod db;
mod groups;
mod links;
mod registry;
mod schema;
mod usage;
mod workers;

use std::path::Path;
use std::sync::Arc;

pub(crate) use db::Db;

use crate::registry::Registry;
use crate::{OpenError, Store};

/// Creates or migrates the files as needed.
pub fn open(folder: &Path) -> Result<Store, OpenError> {
    let (main, clicks) = (folder.join("firn.db"), folder.join("clicks.db"));
    Ok(assemble(Db::open(&main, schema::MAIN)?, Db::open(&clicks, schema::CLICKS)?))
}

/// Keeps older programs from opening the folder, for good. Call it after [`open`], holding the folder's lock.
pub fn finish_upgrade(folder: &Path) -> Result<(), OpenError> {
    let path = folder.join("firn.db");
    let finished = rusqlite::Connection::open(&path).and_then(|db| schema::finish_upgrade(&db, schema::MAIN));
    finished.map_err(|error| OpenError::unavailable(&path.display(), error))
}

/// A store that keeps nothing, for a process that has no use for one.
pub fn in_memory() -> Result<Store, OpenError> {
    Ok(assemble(Db::in_memory(schema::MAIN)?, Db::in_memory(schema::CLICKS)?))
}

fn assemble(main: Db, clicks: Db) -> Store {
    let groups = Arc::new(groups::SqliteGroups(main.clone()));
    let (records, audit) = (registry::SqliteRecords(main.clone()), audit::SqliteAudit(main.clone()));
    let registry = Registry::over(records, audit, groups.clone(), groups);
    let shards = clicks::SqliteShards { db: clicks.in_background(), registry: registry.clone() };
    Store {
        links: Arc::new(links::SqliteLinks::new(main.clone())),
        registry,
        usage: Arc::new(usage::SqliteUsage(main.clone())),
        workers: Arc::new(workers::SqliteWorkers::new(main)),
        clicks: Arc::new(firn_clicks::Engine::over(shards)),
    }
}
