//! `firn id`.

use anyhow::{Result, anyhow};
use firn_api::{Limit, Page};
use firn_core::snowflake::{Parts, parse_base62_id, parse_id};
use firn_id_gen::ids::{LayoutSettings, MAX_BATCH, Minted, Worker};
use serde_json::json;

use crate::client::{Client, Connection};
use crate::output::{Output, harmless, table};

#[derive(clap::Args)]
pub struct Id {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Mint IDs, and print one a line
    Next {
        /// How many, up to 10,000
        #[arg(long, short = 'n', value_name = "N", default_value = "1", value_parser = clap::value_parser!(i64).range(1..=MAX_BATCH as i64))]
        count: i64,
    },
    /// Take an ID apart. It needs no server
    #[command(
        mut_arg("epoch", |flag| flag.env("FIRN_EPOCH")),
        mut_arg("region_bits", |flag| flag.env("FIRN_REGION_BITS"))
    )]
    Decode {
        /// In decimal, or in Base62 if it is not all digits
        id: String,
        /// Read it as Base62 even if it is all digits
        #[arg(long)]
        base62: bool,
        #[command(flatten)]
        layout: LayoutSettings,
    },
    /// List the worker numbers and their leases
    Workers,
}

impl Id {
    pub async fn run(self) -> Result<()> {
        match self.action {
            Action::Next { count } => {
                let client = self.connection.client()?;
                let minted: Minted =
                    client.json(client.post("/ids").json(&json!({ "count": count }))).await?;
                self.output.show(&minted, |minted| {
                    minted.ids.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
                })
            }
            Action::Decode { id, base62, layout } => {
                let parsed = if base62 { parse_base62_id(id.trim()) } else { parse_id(id.trim()) };
                let id = parsed.map_err(|cause| anyhow!("{}: {cause}", harmless(&id)))?;
                self.output.show(&layout.get().decode(id), describe)
            }
            Action::Workers => {
                let items = workers(&self.connection.client()?).await?;
                self.output.show(&Page { items, next_cursor: None }, |page| list(&page.items))
            }
        }
    }
}

async fn workers(client: &Client) -> Result<Vec<Worker>> {
    let (mut workers, mut cursor) = (Vec::new(), None);
    loop {
        let request =
            client.get("/workers").query(&[("limit", Some(Limit::MAX.to_string())), ("cursor", cursor)]);
        let page: Page<Worker> = client.json(request).await?;
        workers.extend(page.items);
        cursor = page.next_cursor;
        if cursor.is_none() {
            return Ok(workers);
        }
    }
}

fn describe(parts: &Parts) -> String {
    let lines = [
        ("ID", parts.id.to_string()),
        ("Base62", parts.base62.clone()),
        ("Time", parts.timestamp.to_string()),
        ("Region", parts.region.to_string()),
        ("Worker", parts.worker.to_string()),
        ("Sequence", parts.sequence.to_string()),
    ];
    table(&[], lines.map(|(name, value)| vec![name.into(), value]))
}

fn list(workers: &[Worker]) -> String {
    let row = |worker: &Worker| {
        vec![
            worker.region.to_string(),
            worker.worker.to_string(),
            worker.state.in_words().into(),
            worker.holder.clone().unwrap_or_default(),
            worker.lease_expires_at.map(|time| time.to_string()).unwrap_or_default(),
            worker.reserved_until.to_string(),
        ]
    };
    table(&["REGION", "WORKER", "STATE", "HOLDER", "LEASE ENDS", "RESERVED UNTIL"], workers.iter().map(row))
}
