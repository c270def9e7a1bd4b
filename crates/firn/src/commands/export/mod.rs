//! `firn export`.

pub(super) mod target;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::client::Connection;
use target::Target;

#[derive(clap::Args)]
pub struct Export {
    /// The format [default: jsonl for --json or a file named so, and otherwise csv]
    #[arg(long, value_parser = ["csv", "jsonl"])]
    format: Option<String>,

    /// The same as --format jsonl
    #[arg(long, conflicts_with = "format")]
    json: bool,

    /// Where to write. - is standard output
    #[arg(long, short, value_name = "FILE", default_value = "-")]
    output: PathBuf,

    /// Only the links on this domain
    #[arg(long, value_name = "HOST")]
    domain: Option<String>,

    /// Only the links with this tag
    #[arg(long)]
    tag: Option<String>,

    #[command(flatten)]
    connection: Connection,
}

impl Export {
    pub async fn run(self) -> Result<()> {
        let client = self.connection.client()?;
        let ending = self.output.extension().unwrap_or_default().to_ascii_lowercase();
        let in_json = self.json || ["jsonl", "ndjson", "json"].iter().any(|known| ending == *known);
        let format = self.format.unwrap_or_else(|| if in_json { "jsonl" } else { "csv" }.into());
        let query = [("format", Some(format)), ("domain", self.domain), ("tag", self.tag)];
        let query: Vec<_> = query.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        let mut answer = client.send(client.get("/export").query(&query)).await?;
        let mut target = Target::create(&self.output)?;
        while let Some(chunk) = answer.chunk().await.context("the export was cut short; run it again")? {
            target.write_all(&chunk)?;
        }
        target.finish()
    }
}
