//! `firn links alias` and `firn links unalias`.

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};

use super::Target;
use crate::client::{Client, segment};
use crate::output::{Output, cell, harmless, warn_of};

#[derive(clap::Args)]
pub struct Alias {
    #[command(flatten)]
    target: Target,
    /// The further code
    alias: String,
    /// Show this code from now on, as after a typo. The old one goes on working
    #[arg(long)]
    primary: bool,
}

#[derive(clap::Args)]
pub struct Unalias {
    #[command(flatten)]
    target: Target,
    /// The further code. It answers 410 from then on
    alias: String,
    /// Also free it for other links
    #[arg(long)]
    purge: bool,
}

impl Alias {
    pub async fn run(self, client: &Client, output: Output) -> Result<()> {
        let request = self.target.place(client).await?.request(client, Method::POST, "/aliases");
        let link = client.json(request.json(&json!({ "code": self.alias, "primary": self.primary }))).await?;
        output.show(&link, codes).map(|()| warn_of(&link))
    }
}

impl Unalias {
    pub async fn run(self, client: &Client, output: Output) -> Result<()> {
        let path = format!("/aliases/{}", segment(&self.alias));
        let request = self.target.place(client).await?.request(client, Method::DELETE, &path);
        output.show(&client.json(request.query(&[("purge", self.purge)])).await?, codes)
    }
}

fn codes(link: &Value) -> String {
    let (short_url, aliases) = (cell(&link["short_url"]), cell(&link["aliases"]));
    harmless(&if aliases.is_empty() {
        format!("{short_url} has no other code.")
    } else {
        format!("{short_url} also answers as {aliases}.")
    })
}
