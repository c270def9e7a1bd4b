//! `firn export`.

pub(super) mod target;

use std::io::Write;
use std::path::{Path, PathBuf};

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

    /// Only the links of this member, or those that a key of this name made
    #[arg(long, value_name = "WHO")]
    created_by: Option<String>,

    #[command(flatten)]
    connection: Connection,
}

impl Export {
    pub async fn run(self) -> Result<()> {
        let client = self.connection.client()?;
        let format = self.format.unwrap_or_else(|| format_of(&self.output, self.json).into());
        let query = [
            ("format", Some(format)),
            ("domain", self.domain),
            ("tag", self.tag),
            ("created_by", self.created_by),
        ];
        save(client.send(client.get("/export").query(&query)).await?, &self.output).await
    }
}

pub(super) fn format_of(file: &Path, wants_json: bool) -> &'static str {
    let ending = file.extension().unwrap_or_default().to_ascii_lowercase();
    if wants_json || ["jsonl", "ndjson", "json"].iter().any(|known| ending == *known) {
        "jsonl"
    } else {
        "csv"
    }
}

pub(super) async fn save(mut answer: reqwest::Response, file: &Path) -> Result<()> {
    let mut target = Target::create(file)?;
    while let Some(chunk) = answer.chunk().await.context("the export was cut short; run it again")? {
        target.write_all(&chunk)?;
    }
    target.finish()
}
