//! `firn keys rotate-admin`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use firn_runtime::admin_key;
use reqwest::StatusCode;
use serde_json::json;

use crate::client::{Client, Connection};
use crate::output::Output;

/// A server reads the file every second.
const TAKEN_WITHIN: Duration = Duration::from_millis(2500);

pub async fn rotate(file: Option<PathBuf>, connection: &Connection, output: &Output) -> Result<()> {
    ensure!(
        std::env::var_os("FIRN_ADMIN_KEY").is_none_or(|key| key.is_empty()),
        "FIRN_ADMIN_KEY is set, so servers read no file: remove it and restart them, or give it a random value"
    );
    let file = file.unwrap_or_else(|| connection.admin_key_file());
    ensure!(
        file.is_file(),
        "there is no {}: name the server's folder with --data-dir, or the key's file with --file",
        file.display()
    );
    let secret = admin_key::renew(&file)?;
    output.show(&json!({ "admin_key": secret, "file": file }), |_| secret.clone())?;
    let client = connection.with_key(&secret).client()?;
    match is_taken(&client).await {
        Some(true) => eprintln!("{} takes the new key, and no longer the old one.", client.server),
        None => eprintln!(
            "No server answers at {}. Those that read {} take the new key.",
            client.server,
            file.display()
        ),
        Some(false) => bail!(
            "the new key is in {}, but {} does not read that file, so its admin key is as it was",
            file.display(),
            client.server
        ),
    }
    Ok(())
}

/// `None` if no server says.
async fn is_taken(client: &Client) -> Option<bool> {
    let status = async || Some(client.get("/me").send().await.ok()?.status());
    status().await?;
    tokio::time::sleep(TAKEN_WITHIN).await;
    match status().await? {
        StatusCode::OK => Some(true),
        StatusCode::UNAUTHORIZED | StatusCode::TOO_MANY_REQUESTS => Some(false),
        _ => None,
    }
}
