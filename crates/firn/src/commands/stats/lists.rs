//! The lists of top links and of unknown codes, for people and as CSV.

use std::io::Write;

use anyhow::Result;
use firn_api::Page;
use firn_import::export::guarded;
use serde_json::Value;

use crate::output::{cell, count, stdout, table};

pub(super) struct List {
    pub path: &'static str,
    /// Each field, and its heading in a table. One with no heading is only in the CSV.
    columns: &'static [(&'static str, &'static str)],
    /// The flag that marks a line, and the mark.
    mark: (&'static str, &'static str),
    when_empty: &'static str,
}

pub(super) const TOP: List = List {
    path: "/stats/top",
    columns: &[
        ("clicks", "CLICKS"),
        ("bots", "BOTS"),
        ("short_url", "LINK"),
        ("url", "DESTINATION"),
        ("title", ""),
        ("deleted", ""),
    ],
    mark: ("deleted", "(deleted)"),
    when_empty: "No link has clicks.",
};

pub(super) const MISSES: List = List {
    path: "/stats/misses",
    columns: &[("requests", "REQUESTS"), ("domain", "DOMAIN"), ("code", "CODE"), ("exists", "")],
    mark: ("exists", "(exists now)"),
    when_empty: "No unknown code was asked for.",
};

impl List {
    pub(super) fn table(&self, page: &Page<Value>) -> String {
        if page.items.is_empty() {
            return self.when_empty.into();
        }
        let (fields, mut headings): (Vec<_>, Vec<_>) =
            self.columns.iter().copied().filter(|(_, heading)| !heading.is_empty()).unzip();
        headings.push("");
        let row = |item: &Value| {
            let cells =
                fields.iter().map(|field| item[field].as_u64().map_or_else(|| cell(&item[field]), count));
            cells.chain((item[self.mark.0] == true).then(|| self.mark.1.into())).collect()
        };
        let more =
            if page.next_cursor.is_some() { "\nThere are more: raise --limit, or use --csv." } else { "" };
        table(&headings, page.items.iter().map(row)) + more
    }

    pub(super) fn write_csv(&self, items: &[Value], for_excel: bool) -> Result<()> {
        let mut csv = csv::WriterBuilder::new();
        if for_excel {
            stdout().write_all("\u{feff}".as_bytes())?;
            csv.terminator(csv::Terminator::CRLF);
        }
        let mut csv = csv.from_writer(Vec::new());
        csv.write_record(self.columns.iter().map(|(field, _)| field))?;
        for item in items {
            csv.write_record(self.columns.iter().map(|(field, _)| guarded(cell(&item[field]))))?;
        }
        Ok(stdout().write_all(&csv.into_inner()?)?)
    }
}
