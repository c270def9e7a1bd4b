//! `firn links replace`.

use anyhow::{Context, Result, ensure};
use firn_api::Page;
use serde::Serialize;
use serde_json::{Value, json};

use crate::client::Client;
use crate::output::{Output, cell, count, table};

#[derive(clap::Args, Serialize)]
pub struct Replace {
    /// How the destinations begin, such as old.example.com/docs. Without a scheme, it fits both http and https
    old: String,
    /// How they shall begin. Without a scheme, each keeps its own
    new: String,
    /// Show each change, and make none
    #[arg(long)]
    dry_run: bool,
    /// Only the links on this domain
    #[arg(long)]
    domain: Option<String>,
    /// Only the links with this tag
    #[arg(long)]
    tag: Option<String>,
    #[arg(skip)]
    cursor: Option<String>,
}

impl Replace {
    pub async fn run(mut self, client: &Client, output: Output) -> Result<()> {
        let mut links = Vec::new();
        loop {
            let page = client.json::<Page<Value>>(client.post("/replace").json(&self)).await;
            let may_be_half_done = self.cursor.is_some() && !self.dry_run;
            let page = if may_be_half_done {
                page.context("only some links were changed; run it again to finish")?
            } else {
                page?
            };
            links.extend(page.items);
            self.cursor = page.next_cursor;
            if self.cursor.is_none() {
                break;
            }
        }
        let refused = links.iter().filter(|link| link.get("error").is_some()).count() as u64;
        let changed = links.len() as u64 - refused;
        output.show(&json!({ "dry_run": self.dry_run, "changed": changed, "items": links }), |_| {
            if links.is_empty() {
                return "No destination begins like that.".into();
            }
            let total =
                if self.dry_run { "Dry run: nothing was changed. Links to change" } else { "Links changed" };
            format!(
                "{}\n\n{total}: {}",
                table(&["LINK", "FIELD", "FROM", "TO"], links.iter().flat_map(rows)),
                count(changed)
            )
        })?;
        ensure!(refused == 0, "{} of the links cannot be changed", count(refused));
        Ok(())
    }
}

fn rows(link: &Value) -> Vec<Vec<String>> {
    let row = |change: &Value| {
        [&link["short_url"], &change["field"], &change["from"], &change["to"]].map(cell).into()
    };
    let refusal = link
        .get("error")
        .map(|error| vec![cell(&link["short_url"]), "not changed".into(), cell(&error["detail"])]);
    link["changes"].as_array().into_iter().flatten().map(row).chain(refusal).collect()
}
