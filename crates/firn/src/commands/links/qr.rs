//! `firn links qr`.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Context, Result};
use qrcode::render::unicode::Dense1x2;
use serde_json::{Value, json};

use super::Target;
use crate::client::Client;
use crate::output::{Output, cell};

#[derive(clap::Args)]
pub struct Qr {
    #[command(flatten)]
    target: Target,
    /// Save it as a .svg or .png file [default: draw it in the terminal]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The least width of the file, in pixels
    #[arg(long, requires = "output")]
    size: Option<u32>,
}

impl Qr {
    pub async fn run(self, client: &Client, output: Output) -> Result<()> {
        let target = self.target.place(client).await?;
        let Some(file) = self.output else {
            let link: Value = client.json(target.request(client, reqwest::Method::GET, "")).await?;
            let drawing = terminal_qr(&cell(&link["short_url"]))?;
            return output
                .show(&json!({ "short_url": link["short_url"], "qr": drawing }), |_| drawing.clone());
        };
        let format = file.extension().map(|ending| ending.to_string_lossy().to_lowercase());
        let format = format.filter(|format| ["svg", "png"].contains(&format.as_str()));
        let query = [
            ("format", Some(format.context("name a file that ends in .svg or .png")?)),
            ("size", self.size.map(|size| size.to_string())),
        ];
        let image = client
            .send(target.request(client, reqwest::Method::GET, "/qr").query(&query))
            .await?
            .bytes()
            .await?;
        std::fs::write(&file, image).with_context(|| format!("cannot write {}", file.display()))?;
        output.show(&json!({ "file": file }), |_| format!("Saved {}.", file.display()))
    }
}

/// Black on white whatever the terminal's own colours, since not every scanner reads the reverse.
pub fn terminal_qr(short_url: &str) -> Result<String> {
    let drawing = firn_id_gen::qr_code(short_url)?.render::<Dense1x2>().build();
    if !std::io::stdout().is_terminal() {
        return Ok(drawing);
    }
    Ok(drawing.lines().map(|line| format!("\x1b[30;107m{line}\x1b[0m")).collect::<Vec<_>>().join("\n"))
}
