//! Turns a file into records of cells. What the cells mean is not known here, beyond telling a header from a row.

mod delimited;
mod header;
mod headerless;
mod json;
mod netlify;
mod nginx;
mod package;
mod redirect;
pub(crate) mod sheet;
mod sql;
mod sql_tokens;
mod text;
mod workbook;

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use crate::cell_text::trim;
use crate::error::unless_stopped;
use crate::layout::Layout;
use crate::{Delimiter, FileError, Options};
use text::Text;
use workbook::Workbook;

/// How many records may stand above the header, and are used to tell a file's shape.
const HEAD_RECORDS: usize = 50;
/// Fewer do, if they are very large.
const HEAD_BYTES: usize = 2 << 20;
/// Excel's own limit.
const MAX_COLUMNS: usize = 16_384;
const TOO_WIDE: &str = "the row has more cells than the limit of 16,384";

pub(crate) struct Record {
    pub line: u64,
    pub cells: Result<Vec<String>, Unreadable>,
}

pub(crate) struct Unreadable {
    pub cause: String,
    /// As much as can be given back to be mended.
    pub cells: Vec<String>,
}

impl From<&str> for Unreadable {
    fn from(cause: &str) -> Self {
        Self { cause: cause.into(), cells: Vec::new() }
    }
}

/// A record that is not of a table brings its own headings.
pub(crate) type Each<'a> = &'a mut dyn FnMut(Record, Option<Vec<String>>) -> Result<(), FileError>;

pub(crate) struct Source {
    file: File,
    container: Container,
    /// `None` if each record brings its own headings.
    pub table: Option<Table>,
    /// What was assumed about the file.
    pub notes: Vec<String>,
}

pub(crate) struct Table {
    pub layout: Layout,
    /// The line of the header or, if there is none, of the first row.
    pub first_line: u64,
    pub has_header: bool,
}

enum Container {
    Delimited(Text, Delimiter),
    Sheet(Box<Workbook>, String),
    Json(Text),
    JsonLines(Text),
    Sql(Text),
    NginxMap(Text),
    Netlify(Text),
}

impl Source {
    pub(crate) fn open(file: File, options: &Options, scratch: &Path) -> Result<Self, FileError> {
        let mut notes = Vec::new();
        let (container, table) = if is_workbook(&file)? {
            header::in_workbook(Workbook::open(&file, scratch)?, options, &mut notes)?
        } else {
            let text = Text::of(&file, options.encoding, &mut notes)?;
            if let Some(container) = without_table(&file, text, options, &mut notes)? {
                return Ok(Self { file, container, table: None, notes });
            }
            header::in_text(&file, text, options, &mut notes)?
        };
        Ok(Self { file, container, table: Some(table), notes })
    }

    pub(crate) fn is_workbook(&self) -> bool {
        matches!(self.container, Container::Sheet(..))
    }

    /// About how much text it holds.
    pub(crate) fn bytes(&self) -> Result<u64, FileError> {
        match &self.container {
            Container::Sheet(workbook, _) => Ok(workbook.unpacked_bytes),
            _ => Ok(self.file.metadata()?.len()),
        }
    }

    /// Empty records are left out.
    pub(crate) fn records(&self, each: Each<'_>) -> Result<(), FileError> {
        let mut if_filled = |record| filled(record).map_or(Ok(()), |record| each(record, None));
        match &self.container {
            Container::Delimited(text, delimiter) => {
                delimited::records(text.lines(&self.file)?, *delimiter, &mut if_filled)
            }
            Container::Sheet(workbook, name) => {
                workbook.records_within(name, &mut workbook.room(), &mut if_filled)
            }
            Container::Json(text) => json::document(text.reader(&self.file)?, 1, each),
            Container::JsonLines(text) => json::lines(text.lines(&self.file)?, each),
            Container::Sql(text) => sql::records(text.reader(&self.file)?, each),
            Container::NginxMap(text) => nginx::records(text.lines(&self.file)?, each),
            Container::Netlify(text) => netlify::records(text.lines(&self.file)?, each),
        }
    }
}

/// Otherwise it is taken for text.
fn is_workbook(mut file: &File) -> Result<bool, FileError> {
    let mut magic = Vec::new();
    file.rewind()?;
    file.take(4).read_to_end(&mut magic)?;
    let refusal = match magic[..] {
        [0xd0, 0xcf, 0x11, 0xe0] => "this is an old or encrypted Excel file; save it as xlsx or CSV",
        [0x1f, 0x8b, ..] => {
            "this file is compressed: unpack it first or, if it is a backup, use `firn restore`"
        }
        _ => return Ok(magic == b"PK\x03\x04"),
    };
    Err(FileError::Malformed(refusal.into()))
}

/// `None` if the text is a table.
fn without_table(
    file: &File,
    text: Text,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Option<Container>, FileError> {
    let (mut lines, mut start, mut bytes) = (text.lines(file)?, Vec::new(), 0);
    while start.len() < HEAD_RECORDS
        && bytes < HEAD_BYTES
        && let Some(line) = lines.next()?
    {
        bytes += line.text.len() + 1;
        start.extend(
            Some(trim(&line.text).to_owned()).filter(|line| !line.is_empty() && !line.starts_with('#')),
        );
    }
    let is_told =
        options.delimiter.is_some() || options.columns.0.iter().any(|(_, column)| !column.is_empty());
    let (container, name) = if sql::begins(&start) {
        (Container::Sql(text), "an SQL dump of YOURLS")
    } else if !is_told && nginx::begins(&start) {
        (Container::NginxMap(text), "an nginx map")
    } else if !is_told && netlify::begins(&start) {
        (Container::Netlify(text), "Netlify's _redirects, where a line with no status means 301")
    } else {
        return json::container(file, text);
    };
    notes.push(format!("The file was read as {name}."));
    Ok(Some(container))
}

/// Without the empty cells at its end. `None` if that leaves nothing.
fn filled(mut record: Record) -> Option<Record> {
    if let Ok(cells) = &mut record.cells {
        cells.truncate(cells.iter().rposition(|cell| !trim(cell).is_empty())? + 1);
    }
    Some(record)
}

/// The first records that can be read, with their lines, and the first line that has too many cells.
fn head_of(
    records: impl FnOnce(&mut dyn FnMut(Record) -> Result<(), FileError>) -> Result<(), FileError>,
) -> Result<(Head, Option<u64>), FileError> {
    let (mut head, mut too_wide, mut seen, mut bytes) = (Vec::new(), None, 0, 0);
    unless_stopped(records(&mut |record| {
        let Some(Record { line, cells }) = filled(record) else { return Ok(()) };
        match cells {
            Ok(mut cells) => {
                cells.shrink_to_fit();
                bytes += size_of_val(&cells[..]) + cells.iter().map(String::len).sum::<usize>();
                head.push((line, cells));
            }
            Err(fault) => too_wide = too_wide.or((fault.cause == TOO_WIDE).then_some(line)),
        }
        seen += 1;
        if seen < HEAD_RECORDS && bytes < HEAD_BYTES { Ok(()) } else { Err(FileError::Stopped) }
    }))?;
    Ok((head, too_wide))
}

pub(crate) type Head = Vec<(u64, Vec<String>)>;
