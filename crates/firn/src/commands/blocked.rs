//! `firn blocked`.

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};

use crate::client::{Connection, segment};
use crate::output::{Output, cell, listing};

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
}

impl Blocked {
    pub async fn run(self) -> Result<()> {
        let client = self.connection.client()?;
        match self.action.unwrap_or(Action::List) {
            Action::List => self.output.show(&client.list_all("/blocked-hosts").await?, |page| {
                listing(
                    &page.items,
                    &["name", "created_at"],
                    "No host is blocked. Block one with `firn blocked add HOST`.",
                )
            }),
            Action::Add { host } => {
                let host: Value =
                    client.json(client.post("/blocked-hosts").json(&json!({ "name": host }))).await?;
                self.output.show(&host, |host| format!("Blocked {} and its subdomains.", cell(&host["name"])))
            }
            Action::Remove { host } => {
                client
                    .send(client.request(Method::DELETE, &format!("/blocked-hosts/{}", segment(&host))))
                    .await?;
                self.output.show(&json!({ "name": host }), |_| format!("Unblocked {host}."))
            }
        }
    }
}
