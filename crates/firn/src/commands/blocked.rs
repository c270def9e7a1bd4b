//! `firn blocked`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use reqwest::Method;
use serde_json::{Value, json};

use crate::client::{Connection, segment};
use crate::output::{Output, cell, count, harmless, listing};

#[derive(clap::Args)]
pub struct Blocked {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the blocked hosts. This is the default
    List,
    /// Refuse new links to a host and its subdomains, and stop those that exist
    Add { host: String },
    /// Let a host's links redirect again
    Remove { host: String },
    /// Block every host in a file: one a line, a hosts file or an ad blocker's list. Loading it again replaces the list
    Load {
        file: PathBuf,
        /// What to call the list [default: the file's name, without its ending]
        #[arg(long)]
        name: Option<String>,
    },
    /// Show the block lists that are loaded
    Lists,
    /// Remove a block list
    Unload { name: String },
}

impl Blocked {
    pub async fn run(self) -> Result<()> {
        let client = self.connection.client()?;
        match self.action.unwrap_or(Action::List) {
            Action::List => self.output.show(&client.list_all("/blocked-hosts").await?, |page| {
                listing(
                    &page.items,
                    &["name", "created_at"],
                    "No single host is blocked; `firn blocked lists` shows the block lists. Block one with `firn blocked add HOST`.",
                )
            }),
            Action::Add { host } => {
                let host: Value =
                    client.json(client.post("/blocked-hosts").json(&json!({ "name": host }))).await?;
                self.output.show(&host, |host| format!("Blocked {} and its subdomains.", cell(&host["name"])))
            }
            Action::Remove { host } => {
                let path = format!("/blocked-hosts/{}", segment(&host));
                client.send(client.request(Method::DELETE, &path)).await?;
                let still: Value = client.json(client.get(&path)).await?;
                let (entry, list) = (&still["blocked_by"], &still["list"]);
                self.output.show(&json!({ "name": host, "blocked_by": entry, "list": list }), |_| match (entry.as_str(), list.as_str()) {
                    (None, _) => format!("Unblocked {host}."),
                    (Some(entry), None) => format!("Removed {host}, but it is still blocked as a part of {entry}."),
                    (Some(_), Some(list)) => format!("Removed {host}, but the block list {} still blocks it.", harmless(list)),
                })
            }
            Action::Load { file, name } => {
                let hosts = std::fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
                let name = name.unwrap_or_else(|| file.file_stem().unwrap_or_default().display().to_string());
                let request = client.request(Method::PUT, &format!("/block-lists/{}", segment(&name)));
                self.output.show(&client.json(request.body(hosts)).await?, loaded)
            }
            Action::Lists => self.output.show(&client.list_all("/block-lists").await?, |page| {
                listing(&page.items, &["name", "hosts", "loaded_at"], "No block list is loaded. Load one with `firn blocked load FILE`.")
            }),
            Action::Unload { name } => {
                client.send(client.request(Method::DELETE, &format!("/block-lists/{}", segment(&name)))).await?;
                self.output.show(&json!({ "name": name }), |_| format!("Removed the block list {name}."))
            }
        }
    }
}

fn loaded(list: &Value) -> String {
    let [hosts, skipped] = ["hosts", "skipped"].map(|field| list[field].as_u64().unwrap_or_default());
    let mut text =
        format!("The list {} is loaded. Hosts that it blocks: {}.", cell(&list["name"]), count(hosts));
    if skipped > 0 {
        let _ = write!(
            text,
            "\nLines that block nothing, since they name no whole host: {}. The first:",
            count(skipped)
        );
    }
    for line in list["first_skipped"].as_array().into_iter().flatten() {
        let _ = write!(text, "\n  line {}: {}", line["line"], harmless(&cell(&line["text"])));
    }
    text
}
