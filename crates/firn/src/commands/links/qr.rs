//! `firn links qr`.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use qrcode::render::unicode::Dense1x2;
use reqwest::{Method, RequestBuilder};
use serde::Serialize;
use serde_json::{Value, json};

use crate::client::Client;
use crate::output::{Output, cell};

#[derive(clap::Args)]
pub struct Qr {
    /// The link's code, or its short URL. A zip takes several
    #[arg(value_name = "CODE", required_unless_present = "tag")]
    codes: Vec<String>,
    /// The link's domain [default: the key's only domain, or else the default one]
    #[arg(long)]
    domain: Option<String>,
    /// For a zip: the links with this tag
    #[arg(long, conflicts_with = "codes", requires = "output")]
    tag: Option<String>,
    /// Save it as a .svg, .png or .zip file [default: draw it in the terminal]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Of the files in a zip [default: svg]
    #[arg(long, value_parser = ["svg", "png"], requires = "output")]
    format: Option<String>,
    #[command(flatten)]
    look: Look,
}

#[derive(clap::Args, Serialize)]
struct Look {
    /// The least width of the file, in pixels
    #[arg(long, requires = "output")]
    size: Option<u32>,
    /// The dark colour, such as 1463d8
    #[arg(long, value_name = "HEX", requires = "output")]
    color: Option<String>,
    /// The light colour
    #[arg(long, value_name = "HEX", requires = "output")]
    background: Option<String>,
    /// Put the domain's logo in the middle
    #[arg(long, requires = "output")]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    logo: bool,
}

impl Qr {
    pub async fn run(self, client: &Client, output: Output) -> Result<()> {
        let Some(file) = &self.output else {
            let link: Value = client.json(self.for_one(client, "").await?).await?;
            let drawing = terminal_qr(&cell(&link["short_url"]))?;
            return output
                .show(&json!({ "short_url": link["short_url"], "qr": drawing }), |_| drawing.clone());
        };
        let request = match &*file.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            "zip" => self.for_many(client).await?.query(&[("format", &self.format)]),
            format @ ("svg" | "png") => {
                ensure!(
                    self.format.as_ref().is_none_or(|asked| asked == format),
                    "--format differs from the file's ending"
                );
                self.for_one(client, "/qr").await?.query(&[("format", format)])
            }
            _ => bail!("name a file that ends in .svg or .png, or in .zip for many"),
        };
        let image = client.send(request.query(&self.look)).await?.bytes().await?;
        std::fs::write(file, image).with_context(|| format!("cannot write {}", file.display()))?;
        output.show(&json!({ "file": file }), |_| format!("Saved {}.", file.display()))
    }

    async fn for_one(&self, client: &Client, rest: &str) -> Result<RequestBuilder> {
        let [code] = &self.codes[..] else { bail!("several codes go into a zip: add --output codes.zip") };
        Ok(client.place(code.clone(), self.domain.clone()).await?.request(client, Method::GET, rest))
    }

    async fn for_many(&self, client: &Client) -> Result<RequestBuilder> {
        let (mut codes, mut domain) = (Vec::new(), self.domain.clone());
        for code in &self.codes {
            let place = client.place(code.clone(), self.domain.clone()).await?;
            ensure!(
                codes.is_empty() || place.domain == domain,
                "these links are on several domains; give them a tag, and use --tag"
            );
            codes.push(place.code);
            domain = place.domain;
        }
        Ok(client.get("/qr").query(&[
            ("codes", Some(codes.join(","))),
            ("domain", domain),
            ("tag", self.tag.clone()),
        ]))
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
