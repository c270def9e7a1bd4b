//! `firn shares`.

use anyhow::Result;
use firn_core::UnixMillis;
use reqwest::Method;
use serde::Serialize;
use serde_json::{Value, json};

use crate::client::{Connection, segment};
use crate::input::{given, instant, secret};
use crate::output::{Output, cell, listing};

#[derive(clap::Args)]
pub struct Shares {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the shared reports. This is the default
    List,
    /// Share a report, and print its address, this once
    #[command(alias = "create")]
    Add(NewShare),
    /// Stop sharing a report
    Remove { id: String },
}

#[derive(clap::Args, Serialize)]
struct NewShare {
    /// The link's code, or its short URL
    #[arg(required_unless_present = "tag")]
    code: Option<String>,
    /// The link's domain
    #[arg(long, value_name = "NAME", requires = "code")]
    domain: Option<String>,
    /// The links that carry this tag, now or later
    #[arg(long, conflicts_with = "code")]
    tag: Option<String>,
    /// What readers must type, or - to read it from standard input
    #[arg(long, value_name = "TEXT")]
    password: Option<String>,
    /// When it stops working: a time, a date in the local zone, or a duration from now such as 30d
    #[arg(long, value_name = "WHEN", value_parser = instant)]
    expires_at: Option<UnixMillis>,
    /// Also show conversions and revenue
    #[arg(long)]
    conversions: bool,
}

impl Shares {
    pub async fn run(self) -> Result<()> {
        let client = self.connection.client()?;
        match self.action.unwrap_or(Action::List) {
            Action::List => self.output.show(&client.list_all("/shares").await?, |page| {
                let fields = [
                    "id",
                    "domain",
                    "code",
                    "tag",
                    "has_password",
                    "conversions",
                    "expires_at",
                    "created_by",
                ];
                listing(&page.items, &fields, "No report is shared. Share one with `firn shares add CODE`.")
            }),
            Action::Add(mut new) => {
                if let Some(link) = new.code.take() {
                    let place = client.place(link, new.domain.take()).await?;
                    (new.code, new.domain) = (Some(place.code), place.domain);
                }
                new.password = secret(new.password)?;
                let share: Value = client.json(client.post("/shares").json(&given(&new)?)).await?;
                self.output.show(&share, |share| {
                    eprintln!("Keep this address now: it cannot be shown again.");
                    cell(&share["url"])
                })
            }
            Action::Remove { id } => {
                client.send(client.request(Method::DELETE, &format!("/shares/{}", segment(&id)))).await?;
                self.output.show(&json!({ "id": id }), |_| "The report is no longer shared.".into())
            }
        }
    }
}
