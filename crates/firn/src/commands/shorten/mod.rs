//! `firn shorten`. It prints the short URL alone, for a script or a clipboard.

mod sheet;

use anyhow::Result;
use firn_core::code::Strategy;
use serde::Serialize;
use serde_json::Value;

use super::links::{Fields, terminal_qr};
use crate::client::Connection;
use crate::input::given;
use crate::output::{Output, cell, harmless, warn_of};

#[derive(clap::Args)]
pub struct Shorten {
    #[command(flatten)]
    placement: Placement,
    /// Show its QR code too
    #[arg(long, conflicts_with = "file")]
    qr: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    sheet: sheet::Sheet,
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args, Serialize)]
struct Placement {
    /// Where the link leads. With --file, where every row's link leads
    #[arg(required_unless_present = "file")]
    url: Option<String>,
    /// The code [default: generated]
    #[arg(long, conflicts_with = "file")]
    code: Option<String>,
    /// How to generate the code: snowflake, random, pool or counter [default: the server's, or random with --file]
    #[arg(long, conflicts_with = "code")]
    strategy: Option<Strategy>,
    /// One of `firn domains` [default: the key's only domain, or else the default one]
    #[arg(long)]
    domain: Option<String>,
    /// Print the link that already leads there, if there is one
    #[arg(long, conflicts_with = "file")]
    reuse: bool,
}

impl Shorten {
    pub async fn run(mut self) -> Result<()> {
        let client = if self.sheet.file.is_some() {
            self.connection.patient_client()?
        } else {
            self.connection.client()?
        };
        self.placement.domain = client.domain(self.placement.domain).await?;
        let mut body = given(&self.placement)?;
        body.extend(self.fields.into_json(&client, self.placement.domain.as_deref(), &[]).await?);
        if let Some(file) = &self.sheet.file {
            return self.sheet.run(&client, self.output, file, body).await;
        }
        let link: Value = client.json(client.post("/links").json(&body)).await?;
        warn_of(&link);
        let short_url = harmless(&cell(&link["short_url"]));
        let text = if self.qr { format!("{}\n{short_url}", terminal_qr(&short_url)?) } else { short_url };
        self.output.show(&link, |_| text)
    }
}
