//! `firn shards`. It is safe while servers are running.

use std::num::NonZeroU16;

use anyhow::Result;
use firn_store::scylla::{self, StoreUrl};
use firn_store::topology::Topology;
use serde_json::{Value, json};

use crate::output::{Output, cell, table};

#[derive(clap::Args)]
pub struct Shards {
    #[command(subcommand)]
    action: Option<Action>,

    /// ScyllaDB, as scylla://[user:password@]host:9042[,host…]/keyspace
    #[arg(long, global = true, value_name = "URL")]
    store: Option<StoreUrl>,

    #[command(flatten)]
    output: Output,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Say how many shards each region has
    List,
    /// Add shards until there are this many, in the datacenter that --store names if there are several. None can be
    /// taken away again
    Grow { count: NonZeroU16 },
    /// Hand the shards and worker numbers of a datacenter that is gone for good to all the others
    Release { datacenter: String },
}

impl Shards {
    pub async fn run(self) -> Result<()> {
        let Some(url) = &self.store else {
            anyhow::bail!(
                "name the cluster's store with --store (FIRN_STORE). On SQLite, one process needs no shards"
            );
        };
        let registry = scylla::open(url).await?.registry;
        let topology = match &self.action {
            None | Some(Action::List) => registry.topology().await?,
            Some(Action::Grow { count }) => registry.grow_shards(count.get().into()).await?,
            Some(Action::Release { datacenter }) => registry.release_region(datacenter).await?,
        };
        self.output.show(&json!({ "items": by_owner(&topology) }), |list| {
            let row = |item: &Value| {
                let owner = item["datacenter"].as_str().unwrap_or("(shared)");
                vec![owner.into(), cell(&item["shards"]), cell(&item["regions"])]
            };
            table(
                &["DATACENTER", "SHARDS", "--region"],
                list["items"].as_array().into_iter().flatten().map(row),
            )
        })
    }
}

/// The shared ones come first.
fn by_owner(topology: &Topology) -> Vec<Value> {
    let owners = topology.shards().map(|(_, owner)| owner).chain(topology.regions().map(|(_, owner)| owner));
    let describe = |owner| {
        let shards = topology.shards().filter(|&(_, its)| its == owner).count();
        let regions: Vec<_> =
            topology.regions().filter(|&(_, its)| its == owner).map(|(number, _)| number).collect();
        json!({ "datacenter": owner, "shards": shards, "regions": regions })
    };
    owners.collect::<std::collections::BTreeSet<_>>().into_iter().map(describe).collect()
}
