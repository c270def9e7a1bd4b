//! `firn migrate`. It is safe to run twice, and while servers are running.

use std::num::NonZeroU16;
use std::time::{Duration, Instant};

use anyhow::Result;
use backon::{ConstantBuilder, Retryable};
use firn_core::error::causes;
use firn_runtime::data_folder;
use firn_runtime::settings::{StorageSettings, duration};
use firn_store::OpenError;
use firn_store::scylla::{self, Replication, StoreUrl};
use serde_json::json;

use crate::output::{Output, warn};

const FEW_COPIES: &str = "The store has fewer than 3 nodes now, so the keyspace has fewer than 3 copies of each row and \
    stops when a node is lost. If more nodes are coming, raise its replication with ALTER KEYSPACE and repair it. \
    Next time, `--replication 3 --wait 10m` waits for them.";

#[derive(clap::Args)]
pub struct Migrate {
    #[command(flatten)]
    storage: StorageSettings,

    /// Copies of each row in each datacenter, for a new keyspace [default: 3, or the nodes if there are fewer]
    #[arg(long, value_name = "N")]
    replication: Option<NonZeroU16>,

    /// How long to keep trying a store that does not answer, or has too few nodes for --replication
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = duration)]
    wait: Duration,

    /// End an upgrade, once no older replica runs. Older versions can never start on this store again
    #[arg(long)]
    finish: bool,

    #[command(flatten)]
    output: Output,
}

impl Migrate {
    pub async fn run(self) -> Result<()> {
        let Some(url) = &self.storage.store else {
            let folder = &self.storage.data_dir;
            let _lock = data_folder::lock(folder)?;
            firn_store::sqlite::open(folder)?;
            if self.finish {
                firn_store::sqlite::finish_upgrade(folder)?;
            }
            return self
                .output
                .show(&json!({ "store": folder }), |_| format!("{} is up to date", folder.display()));
        };
        let (from, to) = self.migrate(url).await?;
        if self.finish {
            scylla::finish_upgrade(url).await?;
        }
        let finished = scylla::upgrade_is_finished(url).await?;
        let copies = scylla::copies(url).await?;
        if from == 0 && self.replication.is_none() && copies.values().any(|&copies| copies < 3) {
            warn(FEW_COPIES);
        }
        let outcome = json!({ "store": url.to_string(), "from": from, "to": to, "finished": finished, "copies": copies });
        self.output.show(&outcome, |_| {
            let done = match from {
                _ if from == to => format!("{url} is up to date, at schema version {to}"),
                0 => {
                    let copies: Vec<_> =
                        copies.iter().map(|(place, copies)| format!("{copies} in {place}")).collect();
                    format!(
                        "{url} is ready, at schema version {to}. Copies of each row: {}",
                        copies.join(", ")
                    )
                }
                _ => format!("{url} went from schema version {from} to {to}"),
            };
            match (finished, self.finish) {
                (false, _) => {
                    done + "\nOlder versions can still use it. Once none runs, run `firn migrate --finish`."
                }
                (true, true) => done + "\nThe upgrade is finished: older versions no longer start on it.",
                (true, false) => done,
            }
        })
    }

    async fn migrate(&self, url: &StoreUrl) -> Result<(u32, u32), OpenError> {
        let started = Instant::now();
        (|| scylla::migrate(url, self.replication.map(|copies| Replication(copies.get()))))
            .retry(ConstantBuilder::new().with_delay(Duration::from_secs(2)).without_max_times())
            .when(|error| matches!(error, OpenError::Unavailable { .. }) && started.elapsed() < self.wait)
            .notify(|error, _| eprintln!("waiting: {}", causes(error)))
            .await
    }
}
