//! Firn's own exports, which its importer reads back unchanged.

use std::io::{self, Write};

use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ExportFormat {
    #[default]
    Csv,
    Jsonl,
}

#[rustfmt::skip]
const COLUMNS: [&str; 32] = [
    "id", "domain", "code", "short_url", "url", "title", "tags", "state", "created_at", "updated_at", "disabled",
    "starts_at", "expires_at", "max_clicks", "used_clicks", "fallback_url", "redirect_status", "forward_query",
    "forward_path", "has_password", "rules", "imported_clicks", "origin", "default_domain", "track_conversions",
    "aliases", "note", "template", "confirm", "preview_title", "preview_description", "preview_image",
];

impl ExportFormat {
    /// What comes before the first link. Without the byte-order mark, Excel would not read the file as UTF-8.
    pub fn header(self) -> Vec<u8> {
        match self {
            Self::Csv => format!("\u{feff}{}\r\n", COLUMNS.join(",")).into(),
            Self::Jsonl => Vec::new(),
        }
    }

    /// Each link is an object with the CSV's columns as its fields.
    pub fn write(self, links: &[Map<String, Value>], mut to: impl Write) -> io::Result<()> {
        if self == Self::Jsonl {
            return links.iter().try_for_each(|link| {
                serde_json::to_writer(&mut to, link)?;
                to.write_all(b"\n")
            });
        }
        let mut table = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(to);
        for link in links {
            table.write_record(COLUMNS.map(|column| cell(link.get(column).unwrap_or(&Value::Null))))?;
        }
        table.flush()
    }
}

fn cell(value: &Value) -> String {
    let text = match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            let joinable = |item| Value::as_str(item).filter(|text| !text.contains(['|', ',', ';', '[']));
            let texts: Option<Vec<_>> = items.iter().map(joinable).collect();
            texts.map_or_else(|| value.to_string(), |texts| texts.join("|"))
        }
        other => other.to_string(),
    };
    guarded(text)
}

/// As a cell that a spreadsheet shows, and never runs.
pub fn guarded(text: String) -> String {
    if needs_guard(&text) { format!("'{text}") } else { text }
}

/// Whether a spreadsheet could take the text for a formula. A leading `'` is guarded too, so that it comes back.
pub(crate) fn needs_guard(text: &str) -> bool {
    text.starts_with(['\t', '\r'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '\'', '＝', '＋', '－', '＠'])
}
