//! `firn audit`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use firn_core::UnixMillis;
use serde::Serialize;

use super::export::{format_of, save};
use crate::client::Connection;
use crate::input::instant;
use crate::output::{Output, listing};

#[derive(clap::Args)]
pub struct Audit {
    #[command(flatten)]
    filter: Filter,
    /// How many to list
    #[arg(long, value_name = "N", default_value = "50")]
    limit: NonZeroUsize,
    /// Write every entry that fits to this file, as CSV or, if it is named so, as JSON Lines. - is standard output
    #[arg(long = "output", short = 'o', value_name = "FILE")]
    file: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args, Serialize)]
struct Filter {
    /// Such as link.purged, or link for all that begin so
    #[arg(long)]
    action: Option<String>,
    /// A person's e-mail address, a key's name, or the ID of either
    #[arg(long, value_name = "WHO")]
    by: Option<String>,
    /// Part of a code, an e-mail address or a name
    #[arg(long, value_name = "TEXT")]
    subject: Option<String>,
    /// A time, or a date in the local zone
    #[arg(long, value_name = "WHEN", value_parser = instant)]
    from: Option<UnixMillis>,
    /// The first time that is left out
    #[arg(long, value_name = "WHEN", value_parser = instant)]
    to: Option<UnixMillis>,
}

impl Audit {
    pub async fn run(self) -> Result<()> {
        let client = self.connection.client()?;
        if let Some(file) = &self.file {
            let request = client
                .get("/audit")
                .query(&self.filter)
                .query(&[("format", format_of(file, self.output.json))]);
            return save(client.send(request).await?, file).await;
        }
        let mut page = client.list("/audit", &self.filter, self.limit.get()).await?;
        if !self.output.json {
            // An import's codes would fill the screen.
            page.items
                .iter_mut()
                .filter_map(|entry| entry["details"].as_object_mut())
                .for_each(|details| _ = details.shift_remove("codes"));
        }
        self.output.show(&page, |page| {
            let more = if page.next_cursor.is_some() {
                "\nThere may be more: raise --limit, or use --output."
            } else {
                ""
            };
            listing(&page.items, &["at", "by", "action", "subject", "details"], "No entries.") + more
        })
    }
}
