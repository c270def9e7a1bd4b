//! `firn links`.

mod bulk;
mod fields;
mod qr;

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use reqwest::{Method, RequestBuilder};
use serde::Serialize;
use serde_json::{Value, json};

pub use fields::Fields;
pub use qr::terminal_qr;

use crate::client::{Client, Connection, segment};
use crate::input::cleared;
use crate::output::{Output, cell, harmless, listing, record, table, warn_of};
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
    Show(Target),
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
    /// Draw a link's QR code, or save it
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

#[derive(clap::Args, Serialize)]
struct List {
    /// Only those whose code, title, tags or destinations have these words. A short URL or a domain works too
    #[arg(long, short = 'q', value_name = "WORDS")]
    #[serde(rename = "q")]
    search: Option<String>,
    /// Only those with this tag
    #[arg(long)]
    tag: Option<String>,
    /// Only those on this domain
    #[arg(long)]
    domain: Option<String>,
    /// Only those that lead to this URL
    #[arg(long)]
    url: Option<String>,
    /// Only those of this member, by e-mail address or ID, or those that a key of this name made
    #[arg(long, value_name = "WHO")]
    created_by: Option<String>,
    /// How many to list
    #[arg(long, value_name = "N", default_value = "50")]
    #[serde(skip)]
    limit: NonZeroUsize,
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
            Action::Show(target) => {
                let link =
                    client.json(target.place(&client).await?.request(&client, Method::GET, "")).await?;
                output.show(&link, record).map(|()| warn_of(&link))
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

impl List {
    async fn run(self, client: &Client, output: Output) -> Result<()> {
        let page = client.list("/links", &self, self.limit.get()).await?;
        output.show(&page, |page| {
            let fields = ["short_url", "state", "title", "tags", "url"];
            let more = if page.next_cursor.is_some() {
                "\nThere may be more: raise --limit, or use `firn export`."
            } else {
                ""
            };
            listing(&page.items, &fields, "No links found. Make one with `firn shorten URL`.") + more
        })
    }
}

impl Edit {
    async fn run(self, client: &Client) -> Result<Value> {
        let mut body = self.fields.into_json()?;
        body.extend(self.url.map(|url| ("url".into(), url.into())));
        body.extend(cleared(&self.clear));
        ensure!(
            !body.is_empty(),
            "say what to change, such as --url or --title; `firn links edit --help` lists the fields"
        );
        let mut request = self.target.place(client).await?.request(client, Method::PATCH, "").json(&body);
        if let Some(etag) = self.if_match {
            request = request.header("If-Match", etag);
        }
        client.json(request).await
    }
}

fn history_rows(event: &Value) -> Vec<Vec<String>> {
    let shown =
        |value: &Value| Some(cell(value)).filter(|text| !text.is_empty()).unwrap_or_else(|| "(none)".into());
    let change = |change: &Value| {
        format!("{}: {} → {}", cell(&change["field"]), shown(&change["from"]), shown(&change["to"]))
    };
    let mut lines: Vec<_> = event["changes"].as_array().into_iter().flatten().map(change).collect();
    if lines.is_empty() {
        lines.push(cell(&event["action"]));
    }
    lines.into_iter().map(|line| vec![cell(&event["at"]), cell(&event["by"]), line]).collect()
}
