//! Turns a file into records of cells. What the cells mean is not known here, beyond telling a header from a row.

mod delimited;
mod header;
mod headerless;
mod json;
mod text;
mod workbook;

use std::fs::File;
use std::io::{Read, Seek};

use crate::error::unless_stopped;
use crate::meaning::Layout;
use crate::{Delimiter, FileError, Options};
pub(crate) use header::listed;
use text::Text;

/// How many records may stand above the header, and are used to tell a file's shape.
const HEAD_RECORDS: usize = 50;

pub(crate) struct Record {
    pub line: u64,
    /// An error is why this record cannot be read.
    pub cells: Result<Vec<String>, String>,
}

/// A JSON object brings its own headings.
pub(crate) type Each<'a> = &'a mut dyn FnMut(Record, Option<Vec<String>>) -> Result<(), FileError>;

pub(crate) struct Source {
    file: File,
    container: Container,
    /// `None` for JSON.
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

#[derive(Clone)]
enum Container {
    Delimited(Text, Delimiter),
    Sheet(String),
    Json(Text),
    JsonLines(Text),
}

impl Source {
    pub(crate) fn open(mut file: File, options: &Options) -> Result<Self, FileError> {
        let mut magic = Vec::new();
        file.rewind()?;
        (&file).take(4).read_to_end(&mut magic)?;
        let mut notes = Vec::new();
        let (container, table) = match magic[..] {
            [b'P', b'K', 3, 4] => header::in_workbook(&file, options, &mut notes)?,
            [0xd0, 0xcf, 0x11, 0xe0] => {
                return Err(FileError::Malformed(
                    "this is an old or encrypted Excel file; save it as xlsx or CSV".into(),
                ));
            }
            [0x1f, 0x8b, ..] => {
                return Err(FileError::Malformed(
                    "this file is compressed: unpack it first or, if it is a backup, use `firn restore`"
                        .into(),
                ));
            }
            _ => {
                let text = Text::of(&file, options.encoding, &mut notes)?;
                if let Some(container) = json::container(&file, text)? {
                    return Ok(Self { file, container, table: None, notes });
                }
                header::in_text(&file, text, options, &mut notes)?
            }
        };
        Ok(Self { file, container, table: Some(table), notes })
    }

    pub(crate) fn records(&self, each: Each<'_>) -> Result<(), FileError> {
        self.container.records(&self.file, each)
    }
}

impl Container {
    /// Empty records are left out.
    fn records(&self, file: &File, each: Each<'_>) -> Result<(), FileError> {
        let mut filled = |mut record: Record| {
            if let Ok(cells) = &mut record.cells {
                cells.truncate(
                    cells.iter().rposition(|cell| !trim(cell).is_empty()).map_or(0, |last| last + 1),
                );
                if cells.is_empty() {
                    return Ok(());
                }
            }
            each(record, None)
        };
        match self {
            Self::Delimited(text, delimiter) => {
                delimited::records(text.lines(file)?, *delimiter, &mut filled)
            }
            Self::Sheet(name) => workbook::records(file, name, &mut filled),
            Self::Json(text) => json::document(text.reader(file)?, 1, each),
            Self::JsonLines(text) => json::lines(text.lines(file)?, each),
        }
    }

    /// The first records that can be read, with their lines.
    fn head(&self, file: &File) -> Result<Head, FileError> {
        let (mut head, mut seen) = (Vec::new(), 0);
        unless_stopped(self.records(file, &mut |record, _| {
            head.extend(record.cells.ok().map(|cells| (record.line, cells)));
            seen += 1;
            if seen < HEAD_RECORDS { Ok(()) } else { Err(FileError::Stopped) }
        }))?;
        Ok(head)
    }
}

type Head = Vec<(u64, Vec<String>)>;

/// Pasted text brings invisible characters with it.
pub(crate) fn trim(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}'))
}
