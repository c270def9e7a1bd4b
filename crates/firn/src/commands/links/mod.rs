//! `firn links`.

mod aliases;
mod bulk;
mod fields;
mod list;
mod qr;
mod replace;

use anyhow::{Result, ensure};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

pub use fields::Fields;
use list::List;
pub use qr::terminal_qr;

use crate::client::{Client, Connection, segment};
use crate::output::{Output, cell, change, harmless, listing, record, table, warn_of};
use crate::place::Place;

#[derive(clap::Args)]
pub struct Links {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    list: List,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List links, newest first. This is the default
    List(List),
    /// Show every field of a link
    Show {
        #[command(flatten)]
        target: Target,
        /// Also if it was deleted
        #[arg(long)]
        deleted: bool,
    },
    /// Change the fields that are given
    Edit(Box<Edit>),
    /// Delete a link. It answers 410 from then on, and keeps its code
    Delete {
        #[command(flatten)]
        target: Target,
        /// Also free the code, and erase the link's clicks and history
        #[arg(long)]
        purge: bool,
    },
    /// Bring a deleted link back, with its clicks
    Restore(Target),
    /// Give a link a further code. All its codes work, and share its statistics
    Alias(aliases::Alias),
    /// Take a further code off a link
    Unalias(aliases::Unalias),
    /// Change the beginning of many destinations, as when a site moves
    Replace(replace::Replace),
    /// Ask a link's destinations whether they still exist. The server needs --check-destinations
    Check(Target),
    /// Move a link to another workspace. It needs the admin key
    Move {
        #[command(flatten)]
        target: Target,
        /// The workspace that gets it. --workspace names the one that has it
        #[arg(long, value_name = "WORKSPACE")]
        to: String,
    },
    /// Show who changed what, and when
    History(Target),
    /// Draw a link's QR code or save it, or save many as a zip
    Qr(qr::Qr),
    /// List the tags
    Tags,
    /// Take a tag off every link, and remove it
    RemoveTag { tag: String },
    /// Create, edit and delete many links, from a JSON array of operations
    Bulk {
        /// The file, or - for standard input
        file: String,
    },
}

#[derive(clap::Args)]
struct Target {
    /// The link's code, or its short URL
    code: String,
    /// The link's domain [default: the key's only domain, or else the default one]
    #[arg(long)]
    domain: Option<String>,
}

#[derive(clap::Args)]
struct Edit {
    #[command(flatten)]
    target: Target,
    /// Where it leads
    #[arg(long)]
    url: Option<String>,
    /// Fields to clear, with commas between, such as expires-at,password
    #[arg(long, value_name = "FIELDS", value_delimiter = ',')]
    clear: Vec<String>,
    /// Only if the link still has this etag
    #[arg(long, value_name = "ETAG")]
    if_match: Option<String>,
    #[command(flatten)]
    fields: Fields,
}

impl Target {
    async fn place(self, client: &Client) -> Result<Place> {
        client.place(self.code, self.domain).await
    }
}

impl Place {
    fn path(&self, rest: &str) -> String {
        format!("/links/{}{rest}", segment(&self.code))
    }

    fn request(&self, client: &Client, method: Method, rest: &str) -> RequestBuilder {
        client.request(method, &self.path(rest)).query(&[("domain", &self.domain)])
    }
}

impl Links {
    pub async fn run(self) -> Result<()> {
        let (client, output) = (self.connection.client()?, self.output);
        match self.action.unwrap_or(Action::List(self.list)) {
            Action::List(list) => list.run(&client, output).await,
            Action::Show { target, deleted } => {
                let request = target.place(&client).await?.request(&client, Method::GET, "");
                let link = client.json(request.query(&[("with_deleted", deleted.then_some(true))])).await?;
                output.show(&link, record).map(|()| warn_of(&link))
            }
            Action::Restore(target) => {
                let link: Value = client
                    .json(target.place(&client).await?.request(&client, Method::POST, "/restore"))
                    .await?;
                let text = harmless(&format!(
                    "Restored {}. It is {}.",
                    cell(&link["short_url"]),
                    cell(&link["state"])
                ));
                output.show(&link, |_| text).map(|()| warn_of(&link))
            }
            Action::Alias(alias) => alias.run(&client, output).await,
            Action::Unalias(unalias) => unalias.run(&client, output).await,
            Action::Replace(replace) => replace.run(&client, output).await,
            Action::Check(target) => {
                let answer: Value = client
                    .json(target.place(&client).await?.request(&client, Method::POST, "/check"))
                    .await?;
                let results = answer["results"].as_array().map_or(&[][..], Vec::as_slice);
                output.show(&answer, |_| {
                    listing(
                        results,
                        &["outcome", "url", "detail"],
                        "It has no destination that can be checked.",
                    )
                })
            }
            Action::Edit(edit) => {
                let link = edit.run(&client).await?;
                output.show(&link, record).map(|()| warn_of(&link))
            }
            Action::Delete { target, purge } => {
                let target = target.place(&client).await?;
                client.send(target.request(&client, Method::DELETE, "").query(&[("purge", purge)])).await?;
                let done = if purge { "Purged" } else { "Deleted" };
                output.show(&json!({ "code": target.code, "purged": purge }), |_| {
                    format!("{done} {}.", harmless(&target.code))
                })
            }
            Action::Move { target, to } => {
                let request = target.place(&client).await?.request(&client, Method::POST, "/move");
                output.show(&client.json(request.json(&json!({ "workspace": to }))).await?, |link: &Value| {
                    let (code, workspace) = (harmless(&cell(&link["code"])), cell(&link["workspace"]));
                    format!("Moved {code} to {workspace}, with its statistics. Its clicks so far stay in the old workspace's totals.")
                })
            }
            Action::History(target) => {
                let target = target.place(&client).await?;
                let page =
                    client.list(&target.path("/history"), &[("domain", &target.domain)], usize::MAX).await?;
                output.show(&page, |page| {
                    table(&["WHEN", "KEY", "CHANGE"], page.items.iter().flat_map(history_rows))
                })
            }
            Action::Qr(qr) => qr.run(&client, output).await,
            Action::Tags => output.show(&client.list_all("/tags").await?, |page| {
                listing(&page.items, &["name"], "No tags yet. Add one with `firn links edit CODE --tag TAG`.")
            }),
            Action::RemoveTag { tag } => {
                client.send(client.request(Method::DELETE, "/tags").query(&[("name", &tag)])).await?;
                output.show(&json!({ "name": tag }), |_| format!("Removed the tag {}.", harmless(&tag)))
            }
            Action::Bulk { file } => bulk::run(&client, output, &file).await,
        }
    }
}

impl Edit {
    async fn run(self, client: &Client) -> Result<Value> {
        let target = self.target.place(client).await?;
        let mut body = self.fields.into_json(client, target.domain.as_deref(), &self.clear).await?;
        body.extend(self.url.map(|url| ("url".into(), url.into())));
        ensure!(
            !body.is_empty(),
            "say what to change, such as --url or --title; `firn links edit --help` lists the fields"
        );
        let mut request = target.request(client, Method::PATCH, "").json(&body);
        if let Some(etag) = self.if_match {
            request = request.header("If-Match", etag);
        }
        client.json(request).await
    }
}

fn history_rows(event: &Value) -> Vec<Vec<String>> {
    let mut lines: Vec<_> = event["changes"].as_array().into_iter().flatten().map(change).collect();
    if lines.is_empty() {
        lines.push(cell(&event["action"]));
    }
    lines.into_iter().map(|line| vec![cell(&event["at"]), cell(&event["by"]), line]).collect()
}
