//! `--rejected` gives rows back as the file had them, with the reason in front.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result};
use firn_import::PROBLEM_HEADING;
use firn_import::export::guarded;
use firn_import::report::{RowDetails, RowResult};

use crate::commands::export::target::Target;

/// Each JSON object can bring new headings, so the rows wait in a file until the header is known.
pub(super) struct Rejected {
    target: Target,
    rows: BufWriter<File>,
    headings: Vec<String>,
    /// By heading, and by how many of that heading come before it.
    columns: HashMap<(String, usize), usize>,
    last_row: u64,
}

impl Rejected {
    pub(super) fn create(path: &Path) -> Result<Self> {
        let rows = BufWriter::new(tempfile::tempfile().context("cannot make a working file")?);
        let headings = vec![PROBLEM_HEADING.into()];
        Ok(Self { target: Target::create(path)?, rows, headings, columns: HashMap::new(), last_row: 0 })
    }

    pub(super) fn add(&mut self, row: &RowResult, details: &RowDetails) -> Result<()> {
        let Some(original) = details.original.as_ref().filter(|_| row.row != self.last_row) else {
            return Ok(());
        };
        self.last_row = row.row;
        let mut cells = vec![format!("line {}: {}", row.line, row.reason.as_deref().unwrap_or_default())];
        let mut seen = HashMap::<&str, usize>::new();
        for (n, heading) in
            original.headings.iter().enumerate().filter(|(_, heading)| *heading != PROBLEM_HEADING)
        {
            let before = seen.entry(heading).and_modify(|count| *count += 1).or_default();
            let column = *self.columns.entry((heading.clone(), *before)).or_insert_with(|| {
                self.headings.push(heading.clone());
                self.headings.len() - 1
            });
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = original.cells.get(n).cloned().unwrap_or_default();
        }
        cells.extend(original.cells.iter().skip(original.headings.len()).cloned());
        Ok(writeln!(self.rows, "{}", serde_json::to_string(&cells)?)?)
    }

    pub(super) fn finish(mut self) -> Result<()> {
        let mut rows = self.rows.into_inner()?;
        rows.rewind()?;
        // Without it, Excel would not read the file as UTF-8.
        self.target.write_all("\u{feff}".as_bytes())?;
        let mut csv = csv::WriterBuilder::new()
            .flexible(true)
            .terminator(csv::Terminator::CRLF)
            .from_writer(self.target);
        csv.write_record(self.headings.into_iter().map(guarded))?;
        for line in BufReader::new(rows).lines() {
            csv.write_record(serde_json::from_str::<Vec<String>>(&line?)?.into_iter().map(guarded))?;
        }
        csv.into_inner().map_err(|error| error.into_error())?.finish()
    }
}
