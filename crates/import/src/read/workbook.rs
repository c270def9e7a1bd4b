//! Excel workbooks, a cell at a time.

use std::fs::File;
use std::io::{BufReader, Seek};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::Record;
use super::text::TOO_LONG;
use crate::{FileError, MAX_ROW_BYTES};

/// Excel's own limit.
const MAX_COLUMNS: usize = 16_384;

/// Those that a user sees.
pub(super) fn sheets(file: &File) -> Result<Vec<String>, FileError> {
    let workbook = open(file)?;
    let shown = workbook.sheets_metadata().iter();
    let shown =
        shown.filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible);
    Ok(shown.map(|sheet| sheet.name.clone()).collect())
}

pub(super) fn records(
    file: &File,
    sheet: &str,
    each: &mut dyn FnMut(Record) -> Result<(), FileError>,
) -> Result<(), FileError> {
    let mut workbook = open(file)?;
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(unreadable)?;
    let (mut line, mut cells, mut bytes) = (0, Vec::new(), 0);
    loop {
        let cell = reader.next_cell().map_err(unreadable)?;
        let next_line = cell.as_ref().map_or(u64::MAX, |cell| u64::from(cell.get_position().0) + 1);
        if next_line != line {
            let row = std::mem::take(&mut cells);
            each(Record { line, cells: if bytes > MAX_ROW_BYTES { Err(TOO_LONG.into()) } else { Ok(row) } })?;
            (line, bytes) = (next_line, 0);
        }
        let Some(cell) = cell else { return Ok(()) };
        let (column, text) = (cell.get_position().1 as usize, text_of(cell.get_value()));
        bytes += text.len();
        if !text.is_empty() && column < MAX_COLUMNS && bytes <= MAX_ROW_BYTES {
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = text;
        }
    }
}

fn text_of(value: &DataRef<'_>) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(time) if (0.0..3e6).contains(&time.as_f64()) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
        DataRef::DateTime(beyond_the_calendar) => beyond_the_calendar.as_f64().to_string(),
    }
}

fn open(mut file: &File) -> Result<Xlsx<BufReader<&File>>, FileError> {
    file.rewind()?;
    Xlsx::new(BufReader::new(file)).map_err(unreadable)
}

fn unreadable(error: XlsxError) -> FileError {
    FileError::Malformed(format!(
        "this is a zip file, but not a whole xlsx workbook ({error}); unpack it, or save it as xlsx or CSV"
    ))
}
