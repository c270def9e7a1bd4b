//! What commands print: text for people, or JSON with `--json`.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

static HAS_PRINTED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, clap::Args)]
pub struct Output {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Output {
    pub fn show<T: Serialize>(self, value: &T, for_people: impl FnOnce(&T) -> String) -> Result<()> {
        let text = if self.json { serde_json::to_string_pretty(value)? } else { for_people(value) };
        Ok(writeln!(stdout(), "{text}")?)
    }
}

/// For a command's result.
pub fn stdout() -> io::Stdout {
    HAS_PRINTED.store(true, Ordering::Relaxed);
    io::stdout()
}

pub fn has_printed() -> bool {
    HAS_PRINTED.load(Ordering::Relaxed)
}

/// On standard error, so that a script still gets the result alone.
pub fn warn(text: &str) {
    eprintln!("warning: {}", harmless(text));
}

/// What the server thinks is a mistake in a link.
pub fn warn_of(link: &Value) {
    for warning in link["warnings"].as_array().into_iter().flatten() {
        warn(&cell(&warning["message"]));
    }
    if link["domain_removed"] == true {
        warn("Its domain was removed, so visitors are told that the link is gone.");
    }
}

/// Columns with no borders. Cells are made [`harmless`].
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING);
    if !headings.is_empty() {
        table.set_header(headings);
    }
    table.add_rows(rows.into_iter().map(|row| row.iter().map(|cell| harmless(cell)).collect::<Vec<_>>()));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

/// Users' text must not steer the terminal.
pub fn harmless(text: &str) -> String {
    let steers = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if steers(c) { char::REPLACEMENT_CHARACTER } else { c }).collect()
}

/// With commas between the thousands.
pub fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// `firn links | head` has not failed.
pub fn forgive_closed_pipe(outcome: Result<()>) -> Result<()> {
    match outcome {
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|io| io.kind() == io::ErrorKind::BrokenPipe) =>
        {
            Ok(())
        }
        other => other,
    }
}

/// A JSON value as the cell of a table.
pub fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.iter().all(Value::is_string) => {
            items.iter().map(cell).collect::<Vec<_>>().join(", ")
        }
        // An owner.
        Value::Object(fields) if fields.keys().eq(["id", "name"]) => cell(&value["name"]),
        other => other.to_string(),
    }
}

/// One change to a link, as its history has it.
pub fn change(change: &Value) -> String {
    let shown =
        |value: &Value| Some(cell(value)).filter(|text| !text.is_empty()).unwrap_or_else(|| "(none)".into());
    format!("{}: {} → {}", cell(&change["field"]), shown(&change["from"]), shown(&change["to"]))
}

/// A column for each of `fields`, or `when_empty`.
pub fn listing(items: &[Value], fields: &[&str], when_empty: &str) -> String {
    if items.is_empty() {
        return when_empty.into();
    }
    let headings: Vec<_> = fields.iter().map(|field| field.replace('_', " ").to_uppercase()).collect();
    let headings: Vec<_> = headings.iter().map(String::as_str).collect();
    table(&headings, items.iter().map(|item| fields.iter().map(|field| cell(&item[field])).collect()))
}

/// A line for each field of an object that has a value.
pub fn record(object: &Value) -> String {
    let fields = object.as_object().into_iter().flatten().filter(|(name, _)| *name != "warnings");
    table(
        &[],
        fields
            .map(|(name, value)| vec![name.replace('_', " "), cell(value)])
            .filter(|row| !row[1].is_empty()),
    )
}
