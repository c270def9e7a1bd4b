//! `firn workspaces`.

use anyhow::Result;
use serde_json::{Value, json};

use crate::client::Connection;
use crate::output::{Output, cell, listing};

#[derive(clap::Args)]
pub struct Workspaces {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the workspaces. This is the default
    List,
    /// Add a workspace. Its name never changes
    #[command(alias = "create")]
    Add {
        /// Letters, digits, hyphens and underscores
        name: String,
    },
}

impl Workspaces {
    pub async fn run(self) -> Result<()> {
        let client = self.connection.client()?;
        match self.action.unwrap_or(Action::List) {
            Action::List => self.output.show(&client.list_all("/workspaces").await?, |page| {
                listing(&page.items, &["name", "role"], "")
            }),
            Action::Add { name } => {
                let added: Value =
                    client.json(client.post("/workspaces").json(&json!({ "name": name }))).await?;
                self.output.show(&added, |added| {
                    let name = cell(&added["name"]);
                    format!(
                        "Added {name}. Next: `firn members invite EMAIL --role admin --workspace {name}`."
                    )
                })
            }
        }
    }
}
