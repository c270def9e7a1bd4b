//! Versioned migrations. A keyspace records its version, and the oldest version whose programs may still use it,
//! so that old pods still start during a rolling upgrade. [`finish_upgrade`] then raises that to this version.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use scylla::client::session::Session;
use scylla::cluster::metadata::Strategy;
use scylla::statement::Statement;
use tokio_util::task::AbortOnDropHandle;

use super::connect::Nodes;
use super::links::CqlLinks;
use super::{Cql, StoreUrl, connect};
use crate::{BoxError, OpenError};

struct Migration {
    /// Programs that know this schema version, or a later one, still work after the migration.
    usable_from: i32,
    /// Every statement can be repeated, since a migration may be cut short.
    scripts: &'static [&'static str],
}

/// Migration `n` makes version `n + 1`. A released one is never edited.
const MIGRATIONS: &[Migration] = &[
    Migration {
        usable_from: 1,
        scripts: &[
            include_str!("../../migrations/cql/1-links.cql"),
            include_str!("../../migrations/cql/1-registry.cql"),
            include_str!("../../migrations/cql/1-usage.cql"),
            include_str!("../../migrations/cql/1-workers.cql"),
            include_str!("../../migrations/cql/1-clicks.cql"),
        ],
    },
    // Programs of version 2 also keep fields that they do not know, agree before they erase clicks, keep the
    // registry's change log, count every shard, and know workspaces.
    Migration {
        usable_from: 1,
        scripts: &[
            include_str!("../../migrations/cql/2-links.cql"),
            include_str!("../../migrations/cql/2-audit.cql"),
            include_str!("../../migrations/cql/2-groups.cql"),
        ],
    },
];
const KNOWN: u32 = MIGRATIONS.len() as u32;
/// The driver has no limit of its own on opening a session, or on choosing its keyspace.
const OPEN_WITHIN: Duration = Duration::from_secs(30);
const RECORD: &str = "INSERT INTO schema_versions (version, usable_from) VALUES (?, ?)";

/// What a keyspace records of its latest migration.
#[derive(Clone, Copy)]
pub(super) struct Schema {
    version: u32,
    usable_from: u32,
}

impl Schema {
    pub(super) fn is_finished(self) -> bool {
        self.usable_from >= KNOWN
    }
}

/// Copies of each row, in every datacenter. It counts only when the keyspace is created.
#[derive(Debug, Clone, Copy)]
pub struct Replication(pub u16);

impl Replication {
    /// More copies than nodes would leave a keyspace that takes no write, or that tolerates no failure.
    fn choose(wanted: Option<Self>, session: &Session) -> Result<Self, BoxError> {
        let (cluster, mut datacenters) = (session.get_cluster_state(), HashMap::<_, u16>::new());
        for node in cluster.get_nodes_info() {
            *datacenters.entry(&node.datacenter).or_default() += 1;
        }
        let nodes = datacenters.into_values().min().unwrap_or(1);
        match wanted {
            Some(Self(copies)) if copies > nodes => Err(format!(
                "replication {copies} needs as many nodes in each datacenter, and one has {nodes}"
            )
            .into()),
            wanted => Ok(wanted.unwrap_or(Self(nodes.min(3)))),
        }
    }
}

/// Creates the keyspace if need be, and brings it to this version. Answers with the versions before and after.
pub async fn migrate(
    url: &StoreUrl,
    replication: impl Into<Option<Replication>>,
) -> Result<(u32, u32), OpenError> {
    let replication = replication.into();
    let (session, version) = connect_and_check(url, Nodes::All).await?;
    let found = match version {
        Ok(Schema { version, .. }) => return Ok((version, version)),
        Err(OpenError::NotMigrated { .. }) => 0,
        Err(OpenError::TooOld { found, .. }) => found,
        Err(other) => return Err(other),
    };
    apply(&session, url, replication, found).await.map_err(|error| OpenError::unavailable(url, error))?;
    Ok((found, KNOWN))
}

/// Whether programs older than this one are kept from starting. What they would mishandle must stay off until then.
pub async fn upgrade_is_finished(url: &StoreUrl) -> Result<bool, OpenError> {
    Ok(connect_and_check(url, Nodes::Own).await?.1?.is_finished())
}

/// Keeps programs older than this one from starting, for good. It can be repeated.
pub async fn finish_upgrade(url: &StoreUrl) -> Result<(), OpenError> {
    let (session, schema) = connect_and_check(url, Nodes::Own).await?;
    let Schema { version, usable_from } = schema?;
    // A later version's row is the one that programs read, and is for that version to change.
    if version > KNOWN && usable_from < KNOWN {
        return Err(OpenError::TooNew { place: url.to_string(), needed: version, known: KNOWN });
    }
    let cql = Cql::new(session, url);
    let finishing = async {
        if usable_from < 2 {
            CqlLinks::new(cql.clone(), false).index_old_links().await?;
        }
        cql.write("INSERT schema_versions", RECORD, (KNOWN as i32, KNOWN as i32)).await
    };
    finishing.await.map_err(|error| OpenError::unavailable(url, error))
}

/// Whether programs of schema version 1 may still write.
pub(super) async fn has_older_writers(cql: &Cql) -> crate::Result<bool> {
    let select = "SELECT usable_from FROM schema_versions";
    let rows: Vec<(i32,)> = cql.nearby().rows("SELECT schema_versions", select, ()).await?;
    Ok(rows.iter().all(|&(usable_from,)| usable_from <= 1))
}

/// How many copies of each row the keyspace has, by datacenter.
pub async fn copies(url: &StoreUrl) -> Result<BTreeMap<String, usize>, OpenError> {
    Ok(copies_in(&connect_and_check(url, Nodes::Own).await?.0, &url.keyspace))
}

/// Empty unless the keyspace places its copies by datacenter.
pub(super) fn copies_in(session: &Session, keyspace: &str) -> BTreeMap<String, usize> {
    match session.get_cluster_state().get_keyspace(keyspace).map(|keyspace| &keyspace.strategy) {
        Some(Strategy::NetworkTopologyStrategy { datacenter_repfactors: copies }) => copies
            .iter()
            .filter(|(_, copies)| **copies > 0)
            .map(|(name, &copies)| (name.clone(), copies))
            .collect(),
        _ => BTreeMap::new(),
    }
}

async fn apply(
    session: &Session,
    url: &StoreUrl,
    replication: Option<Replication>,
    found: u32,
) -> Result<(), BoxError> {
    let run = async |text: &str| {
        let mut statement = Statement::new(text);
        statement.set_request_timeout(Some(Duration::from_secs(120)));
        session.query_unpaged(statement, ()).await
    };
    // An operator may have made the keyspace, for a user who is not allowed to.
    if session.get_cluster_state().get_keyspace(&url.keyspace).is_none() {
        run(&format!(
            "CREATE KEYSPACE IF NOT EXISTS {} WITH replication = \
             {{'class': 'NetworkTopologyStrategy', 'replication_factor': {}}}",
            url.keyspace,
            Replication::choose(replication, session)?.0
        ))
        .await?;
    }
    session.use_keyspace(&url.keyspace, false).await?;
    run("CREATE TABLE IF NOT EXISTS schema_versions (version int PRIMARY KEY, usable_from int)").await?;
    let pending: Vec<_> = (1..).zip(MIGRATIONS).skip(found as usize).collect();
    for statement in
        pending.iter().flat_map(|(_, migration)| migration.scripts).flat_map(|script| statements(script))
    {
        run(&statement).await?;
    }
    // Afterwards and the newest first, so that a waiting server never sees a version in between.
    for (version, migration) in pending.into_iter().rev() {
        // No older program has used a new keyspace.
        let usable_from = if found == 0 { version } else { migration.usable_from };
        session.query_unpaged(RECORD, (version, usable_from)).await?;
    }
    Ok(())
}

fn statements(script: &str) -> Vec<String> {
    let lines: Vec<_> = script.lines().map(|line| line.split("--").next().unwrap_or_default()).collect();
    lines.join("\n").split(';').map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned).collect()
}

/// A session, and what [`check`] says of its keyspace.
pub(super) async fn connect_and_check(
    url: &StoreUrl,
    nodes: Nodes,
) -> Result<(Session, Result<Schema, OpenError>), OpenError> {
    let (owned, late) = (url.clone(), format!("no answer within {OPEN_WITHIN:?}"));
    let opening = tokio::time::timeout(OPEN_WITHIN, async move {
        let session = connect::session(&owned, nodes).await?;
        let version = check(&session, &owned).await;
        Ok((session, version))
    });
    // The driver never answers a request that is sent just as another thread finds its connection dead. In a task, a
    // handshake takes turns with its connection on one thread.
    let opened = AbortOnDropHandle::new(tokio::spawn(opening)).await;
    opened
        .map_err(|error| OpenError::unavailable(url, error))?
        .map_err(|_| OpenError::unavailable(url, late))?
}

/// Leaves the session using it.
async fn check(session: &Session, url: &StoreUrl) -> Result<Schema, OpenError> {
    let place = url.to_string();
    match latest(session, url).await.map_err(|error| OpenError::unavailable(url, error))? {
        None => Err(OpenError::NotMigrated { place }),
        Some((found, _)) if found < KNOWN => Err(OpenError::TooOld { place, found, needed: KNOWN }),
        Some((_, needed)) if needed > KNOWN => Err(OpenError::TooNew { place, needed, known: KNOWN }),
        Some((version, usable_from)) => Ok(Schema { version, usable_from }),
    }
}

async fn latest(session: &Session, url: &StoreUrl) -> Result<Option<(u32, u32)>, BoxError> {
    let cluster = session.get_cluster_state();
    if !cluster
        .get_keyspace(&url.keyspace)
        .is_some_and(|keyspace| keyspace.tables.contains_key("schema_versions"))
    {
        return Ok(None);
    }
    session.use_keyspace(&url.keyspace, false).await?;
    let result = session
        .query_unpaged("SELECT version, usable_from FROM schema_versions", ())
        .await?
        .into_rows_result()?;
    let versions = result.rows::<(i32, i32)>()?.collect::<Result<Vec<_>, _>>()?;
    Ok(versions.into_iter().max().map(|(version, usable_from)| (version as u32, usable_from as u32)))
}

#[cfg(test)]
mod tests {
    use std::error::Error;

    use super::*;

    #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
    async fn a_server_that_hangs_up_at_once_is_never_waited_for() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("scylla://{}/firn", listener.local_addr().unwrap()).parse().unwrap();
        std::thread::spawn(move || listener.incoming().for_each(drop));
        // It is a race, so one try shows little.
        for _ in 0..5000 {
            let Err(error) = connect_and_check(&url, Nodes::Own).await else {
                panic!("a session was opened")
            };
            let cause = error.source().unwrap().to_string();
            assert!(!cause.contains("no answer within"), "{cause}");
        }
    }
}
