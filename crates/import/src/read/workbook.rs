//! Excel workbooks, a cell at a time.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use calamine::{DataRef, Hyperlink, Reader, SheetType, SheetVisible, Style, Xlsx};

use super::package::{Package, not_a_workbook, too_large};
use super::text::TOO_LONG;
use super::{Head, MAX_COLUMNS, Record};
use crate::{FileError, MAX_ROW_BYTES};

/// A cell of a few bytes can name a long text, or stand far to the right. A sheet may yield this much, and so many
/// times its file's size.
const YIELD_BYTES: u64 = 64 << 20;
const YIELD_TIMES: u64 = 500;

pub(super) struct Workbook {
    xlsx: Mutex<Xlsx<Metered>>,
    file_bytes: u64,
    bytes_read: Arc<AtomicU64>,
    pub unpacked_bytes: u64,
    has_hyperlinks: bool,
    /// Where cells of the chosen sheet lead, by row and column.
    targets: HashMap<(u32, u32), String>,
}

impl Workbook {
    pub(super) fn open(file: &File, scratch: &Path) -> Result<Self, FileError> {
        let Package { copy, unpacked_bytes, has_hyperlinks } = Package::measure(file, scratch)?;
        let (file_bytes, bytes_read) = (copy.metadata()?.len(), Arc::<AtomicU64>::default());
        let xlsx = Xlsx::new(Metered(BufReader::new(copy), bytes_read.clone())).map_err(not_a_workbook)?;
        bytes_read.store(0, Relaxed);
        Ok(Self {
            xlsx: Mutex::new(xlsx),
            file_bytes,
            bytes_read,
            unpacked_bytes,
            has_hyperlinks,
            targets: HashMap::new(),
        })
    }

    /// Those that a user sees.
    pub(super) fn sheets(&self) -> Vec<String> {
        let xlsx = self.xlsx.lock().unwrap_or_else(PoisonError::into_inner);
        let shown = xlsx.sheets_metadata().iter();
        let shown =
            shown.filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible);
        shown.map(|sheet| sheet.name.clone()).collect()
    }

    /// Once for each sheet at most. `room` is what they may still yield between them.
    pub(super) fn head(&self, sheet: &str, room: &mut u64) -> Result<Head, FileError> {
        if self.bytes_read.load(Relaxed) > 2 * self.file_bytes {
            return Err(not_a_workbook("several of its sheets are one and the same part"));
        }
        Ok(super::head_of(|each| self.records_within(sheet, room, each))?.0)
    }

    /// From now on, a cell of `column` that shows a name for its link is read as that link.
    pub(super) fn follow_hyperlinks(&mut self, sheet: &str, column: usize) -> Result<(), FileError> {
        if self.has_hyperlinks {
            let xlsx = self.xlsx.get_mut().unwrap_or_else(PoisonError::into_inner);
            let links = xlsx.hyperlinks_by_sheet_name(sheet).map_err(not_a_workbook)?.into_iter();
            let target = |link: Hyperlink| {
                // Excel keeps a URL's fragment apart.
                let fragment = link.location.map(|fragment| format!("#{fragment}")).unwrap_or_default();
                Some((link.range.start, link.target? + &fragment))
            };
            self.targets =
                links.filter(|link| link.range.start.1 as usize == column).filter_map(target).collect();
        }
        Ok(())
    }

    pub(super) fn room(&self) -> u64 {
        YIELD_BYTES + YIELD_TIMES * self.file_bytes
    }

    pub(super) fn records_within(
        &self,
        sheet: &str,
        room: &mut u64,
        each: &mut dyn FnMut(Record) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        let mut xlsx = self.xlsx.lock().unwrap_or_else(PoisonError::into_inner);
        let mut reader = xlsx.worksheet_cells_reader(sheet).map_err(not_a_workbook)?;
        let (mut line, mut cells, mut bytes) = (0, Vec::new(), 0);
        loop {
            let cell = reader.next_cell_with_style_id().map_err(not_a_workbook)?;
            let next_line = cell.as_ref().map_or(u64::MAX, |(cell, _)| u64::from(cell.get_position().0) + 1);
            if next_line != line {
                let row = std::mem::take(&mut cells);
                let row = if bytes > MAX_ROW_BYTES { Err(TOO_LONG.into()) } else { Ok(row) };
                each(Record { line, cells: row })?;
                (line, bytes) = (next_line, 0);
            }
            let Some((cell, style)) = cell else { return Ok(()) };
            let (column, text) =
                (cell.get_position().1 as usize, shown(cell.get_value(), reader.styles().get(style)));
            let target =
                self.targets.get(&cell.get_position()).filter(|_| !text.is_empty() && !text.contains("://"));
            let text = target.cloned().unwrap_or(text);
            let mut yielded = text.len();
            bytes += text.len();
            if !text.is_empty() && column < MAX_COLUMNS && bytes <= MAX_ROW_BYTES {
                yielded += (column + 1).saturating_sub(cells.len()) * size_of::<String>();
                cells.resize(cells.len().max(column + 1), String::new());
                cells[column] = text;
            }
            *room = room.checked_sub(yielded as u64).ok_or_else(|| self.yields_too_much())?;
        }
    }

    fn yields_too_much(&self) -> FileError {
        too_large(&format!(
            "its cells hold more than the limit of {} MiB ({} MiB plus {YIELD_TIMES} times the file's size)",
            self.room() >> 20,
            YIELD_BYTES >> 20
        ))
    }
}

/// Counts the bytes that are read.
struct Metered(BufReader<File>, Arc<AtomicU64>);

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&length| _ = self.1.fetch_add(length as u64, Relaxed))
    }
}

impl Seek for Metered {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

/// A format such as `0000` is how a sheet keeps the zeros of a code.
fn shown(value: &DataRef<'_>, style: Option<&Style>) -> String {
    let (text, format) = (text_of(value), style.and_then(|style| style.number_format.as_ref()));
    let is_whole = matches!(value, DataRef::Int(_) | DataRef::Float(_))
        && text.bytes().all(|byte| byte.is_ascii_digit());
    let zeros = format.and_then(|format| format.format_code.split(';').next());
    match zeros.filter(|zeros| is_whole && zeros.len() < 100 && zeros.bytes().all(|byte| byte == b'0')) {
        Some(zeros) => format!("{text:0>width$}", width = zeros.len()),
        None => text,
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
