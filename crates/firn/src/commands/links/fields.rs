//! The flags that `firn shorten` and `firn links edit` share, and the JSON that they stand for.

use anyhow::{Context, Result};
use firn_core::UnixMillis;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::client::Client;
use crate::input::{cleared, instant, read_file, read_json, secret};
use crate::output::cell;

#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Link")]
pub struct Fields {
    /// A title, for lists and searches
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,

    /// A tag; repeat it for more. An edit replaces all of the link's tags
    #[arg(long = "tag", value_name = "TAG")]
    tags: Option<Vec<String>>,

    /// When it starts to redirect: a time, a date in the local zone, or a duration from now such as 7d
    #[arg(long, value_name = "WHEN", value_parser = instant)]
    starts_at: Option<UnixMillis>,

    /// When it stops, written like --starts-at
    #[arg(long, value_name = "WHEN", value_parser = instant)]
    expires_at: Option<UnixMillis>,

    /// How many people it redirects
    #[arg(long, value_name = "N")]
    max_clicks: Option<u64>,

    /// Where it leads while it is not active
    #[arg(long, value_name = "URL")]
    fallback_url: Option<String>,

    /// 301, 302, 307 or 308
    #[arg(long, value_name = "STATUS")]
    redirect_status: Option<u16>,

    /// Turn it off, or with =false on again
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    disabled: Option<bool>,

    /// Pass the visitor's query on, or with =false do not
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    forward_query: Option<bool>,

    /// Pass on what follows the code in the visitor's path
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    forward_path: Option<bool>,

    /// Add firn_click=TOKEN to the destination, so that sign-ups and sales can be counted for this link
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    track_conversions: Option<bool>,

    /// A note for the team. No visitor sees it
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,

    /// Where a visit with more path leads, such as 'https://example.com/browse/PROJ-{1}'
    #[arg(long, value_name = "URL")]
    template: Option<String>,

    /// Make visitors press a button first, which mail scanners do not
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    confirm: Option<bool>,

    /// The title that chats and social networks show
    #[arg(long, value_name = "TEXT")]
    preview_title: Option<String>,

    /// The text that they show
    #[arg(long, value_name = "TEXT")]
    preview_description: Option<String>,

    /// The picture that they show: a URL, or a PNG, JPEG or WebP file to upload
    #[arg(long, value_name = "URL|FILE")]
    preview_image: Option<String>,

    /// What visitors must type, or - to read it from standard input
    #[arg(long, value_name = "TEXT")]
    password: Option<String>,

    /// A JSON array of rules, or a file that holds one
    #[arg(long, value_name = "JSON")]
    #[serde(skip)]
    rules: Option<String>,

    /// Written into the destination's query, as are the next four
    #[arg(long, value_name = "TEXT")]
    utm_source: Option<String>,
    #[arg(long, value_name = "TEXT")]
    utm_medium: Option<String>,
    #[arg(long, value_name = "TEXT")]
    utm_campaign: Option<String>,
    #[arg(long, value_name = "TEXT")]
    utm_term: Option<String>,
    #[arg(long, value_name = "TEXT")]
    utm_content: Option<String>,
}

impl Fields {
    /// Only what was given, and what is to be cleared. A picture is uploaded to `domain`.
    pub async fn into_json(
        mut self,
        client: &Client,
        domain: Option<&str>,
        clear: &[String],
    ) -> Result<Map<String, Value>> {
        if let Some(file) = self.preview_image.take_if(|text| !text.contains("://")) {
            let upload = client.post("/images").query(&[("domain", domain)]).body(read_file(file.as_ref())?);
            self.preview_image =
                Some(cell(&client.json::<Value>(upload).await.context("--preview-image")?["url"]));
        }
        self.password = secret(self.password.take())?;
        let mut fields = crate::input::given(&self)?;
        if let Some(rules) = &self.rules {
            fields.insert("rules".into(), read_json(rules).context("--rules")?);
        }
        fields.extend(cleared(clear));
        let part = |name: &str| Some((name.to_owned(), fields.shift_remove(&format!("preview_{name}"))?));
        let preview: Map<_, _> = ["title", "description", "image"].into_iter().filter_map(part).collect();
        fields.extend((!preview.is_empty()).then(|| ("preview".into(), preview.into())));
        Ok(fields)
    }
}
