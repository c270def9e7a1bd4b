//! `firn keys`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use firn_core::UnixMillis;
use reqwest::Method;
use serde::Serialize;
use serde_json::Value;

use crate::client::{Client, Connection};
use crate::input::{given, instant};
use crate::output::{Output, cell, harmless, listing, warn};

#[derive(clap::Args)]
pub struct Keys {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the keys. This is the default
    List,
    /// Make a key, and print its secret, this once
    #[command(alias = "add")]
    Create(NewKey),
    /// Revoke a key
    Revoke {
        /// Its name or its ID
        key: String,
    },
    /// Replace the admin key with a new random one, and print that
    ///
    /// It rewrites the key's file, which running servers read again within a second. Where the key is set by
    /// FIRN_ADMIN_KEY or --admin-key, remove that setting and restart first: `firn serve` then makes a random key.
    RotateAdmin {
        /// The file that holds it [default: admin.key in the data folder]
        #[arg(long, env = "FIRN_ADMIN_KEY_FILE")]
        file: Option<PathBuf>,
    },
}

#[derive(clap::Args, Serialize)]
struct NewKey {
    /// What it is for. A link's history shows it
    name: String,
    /// What it may do. write includes read and convert, and admin includes all [default: write]
    #[arg(long = "scope", alias = "scopes", value_delimiter = ',', value_parser = ["read", "convert", "write", "admin"])]
    scopes: Option<Vec<String>>,
    /// Hold it to this domain; repeat it for more [default: every domain]
    #[arg(long = "domain", value_name = "DOMAIN", value_delimiter = ',')]
    domains: Option<Vec<String>>,
    /// When it stops working: a time, a date in the local zone, or a duration from now such as 90d
    #[arg(long, value_name = "WHEN", value_parser = instant)]
    expires_at: Option<UnixMillis>,
    /// A token of YOURLS or a key of Shlink, to go on working here. - reads it from standard input
    #[arg(long, value_name = "TOKEN", conflicts_with = "secret_sha256")]
    secret: Option<String>,
    /// In place of --secret: its SHA-256 in hex, as Shlink stores it
    #[arg(long, value_name = "HEX")]
    secret_sha256: Option<String>,
    /// Also take YOURLS's time-limited signatures. For that the server stores the secret, and not only its hash
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    timed_signatures: bool,
}

impl Keys {
    pub async fn run(self) -> Result<()> {
        let client = || self.connection.client();
        match self.action.unwrap_or(Action::List) {
            Action::RotateAdmin { file } => {
                super::admin_key::rotate(file, &self.connection, &self.output).await
            }
            Action::List => self.output.show(&client()?.list_all("/keys").await?, |page| {
                let fields = ["id", "name", "scopes", "domains", "expires_at", "created_by", "last_used_at"];
                let mut keys = page.items.clone();
                for key in keys.iter_mut().filter(|key| key["converts"] == true) {
                    key["scopes"].as_array_mut().into_iter().for_each(|scopes| scopes.push("convert".into()));
                }
                listing(&keys, &fields, "No keys but the admin key. Make one with `firn keys create NAME`.")
            }),
            Action::Create(mut new) => {
                if let Some(secret) = new.secret.as_mut().filter(|secret| *secret == "-") {
                    *secret = std::io::read_to_string(std::io::stdin())?;
                }
                let client = client()?;
                let (keys, name) = (client.list_all("/keys").await?.items, new.name.trim().to_lowercase());
                if name == "admin" || keys.iter().any(|key| cell(&key["name"]).to_lowercase() == name) {
                    warn("Another key has this name, so a link's history will not tell the two apart.");
                }
                let key: Value = client.json(client.post("/keys").json(&given(&new)?)).await?;
                self.output.show(&key, |key| {
                    if key["key"].is_null() {
                        return format!(
                            "Imported {}. Its clients can go on using it.",
                            harmless(&cell(&key["name"]))
                        );
                    }
                    eprintln!("Keep this key now: it cannot be shown again.");
                    cell(&key["key"])
                })
            }
            Action::Revoke { key } => {
                let client = client()?;
                let key = find(&client, &key).await?;
                client.send(client.request(Method::DELETE, &format!("/keys/{}", cell(&key["id"])))).await?;
                self.output.show(&key, |key| format!("Revoked {}.", harmless(&cell(&key["name"]))))
            }
        }
    }
}

async fn find(client: &Client, wanted: &str) -> Result<Value> {
    let mut keys = client.list_all("/keys").await?.items;
    keys.retain(|key| key["id"] == wanted || key["name"] == wanted);
    match keys.len() {
        0 => bail!("no key has the name or ID {wanted:?}; `firn keys` lists them"),
        1 => Ok(keys.remove(0)),
        several => bail!("{several} keys are named {wanted:?}; give one's ID, which `firn keys` shows"),
    }
}
