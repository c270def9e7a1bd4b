//! The flags that `firn shorten` and `firn links edit` share, and the JSON that they stand for.

use anyhow::{Context, Result};
use firn_core::UnixMillis;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::input::{instant, read_json, secret};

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
    /// Only what was given.
    pub fn into_json(mut self) -> Result<Map<String, Value>> {
        self.password = secret(self.password.take())?;
        let mut fields = crate::input::given(&self)?;
        if let Some(rules) = &self.rules {
            fields.insert("rules".into(), read_json(rules).context("--rules")?);
        }
        Ok(fields)
    }
}
