//! A keyspace as a script, one statement a line.

use std::fs;

use anyhow::{Context, Result};
use scylla::client::session::Session;
use scylla::client::session_builder::SessionBuilder;

use crate::TestStore;
use crate::stores::{cql_hosts, replication, schema_turn};

impl TestStore {
    /// The tables as the migrations make them, and then every row.
    pub async fn dump(&self) -> Result<String> {
        let (session, keyspace) = self.session().await?;
        let mut files: Vec<_> =
            fs::read_dir(crate::workspace_root().join("crates/store/migrations/cql"))?.flatten().collect();
        files.sort_by_key(fs::DirEntry::file_name);
        let mut script =
            String::from("CREATE TABLE schema_versions (version int PRIMARY KEY, usable_from int);\n");
        for file in files {
            let text = fs::read_to_string(file.path())?;
            let words =
                text.lines().flat_map(|line| line.split("--").next().unwrap_or_default().split_whitespace());
            script.extend(words.flat_map(|word| [word, if word.ends_with(';') { "\n" } else { " " }]));
        }
        let column = async |select: String| -> Result<Vec<String>> {
            let rows = session.query_unpaged(select, ()).await?.into_rows_result()?;
            Ok(rows.rows::<(String,)>()?.map(|row| row.map(|(text,)| text)).collect::<Result<_, _>>()?)
        };
        for table in
            column(format!("SELECT table_name FROM system_schema.tables WHERE keyspace_name = '{keyspace}'"))
                .await?
        {
            for row in column(format!("SELECT JSON * FROM {keyspace}.{table}")).await? {
                script += &format!("INSERT INTO {table} JSON '{}';\n", row.replace('\'', "''"));
            }
        }
        Ok(script)
    }

    /// All that is stored, for a search: the folder's files, or the keyspace's rows.
    pub async fn contents(&self) -> Result<String> {
        if self.keyspace.is_some() {
            return self.dump().await;
        }
        let files = fs::read_dir(self.folder())?.flatten().flat_map(|entry| fs::read(entry.path()));
        Ok(files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect())
    }

    /// A private keyspace that holds a dump, and has not been migrated.
    pub async fn from_dump(script: &str) -> Result<Self> {
        let store = Self::unmade();
        let (session, keyspace) = store.session().await?;
        let _turn = tokio::task::spawn_blocking(schema_turn).await?;
        let copies =
            format!("{{'class': 'NetworkTopologyStrategy', 'replication_factor': {}}}", replication());
        session.query_unpaged(format!("CREATE KEYSPACE {keyspace} WITH replication = {copies}"), ()).await?;
        session.use_keyspace(keyspace, false).await?;
        for statement in script.lines() {
            session.query_unpaged(statement, ()).await.with_context(|| statement.to_owned())?;
        }
        Ok(store)
    }

    async fn session(&self) -> Result<(Session, &str)> {
        let (hosts, keyspace) =
            cql_hosts(true).zip(self.keyspace.as_deref()).context("the store is not on CQL")?;
        Ok((SessionBuilder::new().known_nodes(hosts.split(',')).build().await?, keyspace))
    }
}
