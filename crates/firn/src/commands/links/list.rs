//! `firn links list`.

use std::num::NonZeroUsize;

use anyhow::Result;
use serde::Serialize;

use crate::client::Client;
use crate::output::{Output, listing};

#[derive(clap::Args, Serialize)]
pub struct List {
    /// Only those whose codes, title, tags, note or destinations have these words. A short URL or a domain works too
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
    /// The deleted links, which can be restored or purged
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    deleted: bool,
    /// Only those whose destination was found dead
    #[arg(long, conflicts_with = "deleted")]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    dead: bool,
    /// The order [default: newest]
    #[arg(long, value_name = "ORDER", value_parser = ["newest", "clicks"])]
    sort: Option<String>,
    /// How many to list
    #[arg(long, value_name = "N", default_value = "50")]
    #[serde(skip)]
    limit: NonZeroUsize,
}

impl List {
    pub async fn run(self, client: &Client, output: Output) -> Result<()> {
        let page = client.list("/links", &self, self.limit.get()).await?;
        let has_clicks = self.sort.as_deref() == Some("clicks");
        let fields = ["short_url"]
            .into_iter()
            .chain(has_clicks.then_some("clicks"))
            .chain((!self.deleted).then_some("state"));
        let fields: Vec<_> = fields.chain(["title", "tags", "url"]).collect();
        let when_empty = match self {
            Self { deleted: true, .. } => "No deleted links found.",
            Self { dead: true, .. } => {
                "No link is marked. Links are checked only if Firn runs with --check-destinations."
            }
            _ => "No links found. Make one with `firn shorten URL`.",
        };
        let more = if page.next_cursor.is_some() {
            "\nThere may be more: raise --limit, or use `firn export`."
        } else {
            ""
        };
        output.show(&page, |page| listing(&page.items, &fields, when_empty) + more)
    }
}
