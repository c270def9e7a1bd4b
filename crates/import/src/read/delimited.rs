//! CSV and its kin. The `csv` crate would let one stray quote swallow the rest of a file, unseen and into memory.
//! Here that costs one row, and reading resumes on the next line.

use std::collections::VecDeque;
use std::io;

use super::text::{Line, Lines, TOO_LONG};
use super::{MAX_COLUMNS, Record, TOO_WIDE, Unreadable};
use crate::{Delimiter, FileError, MAX_ROW_BYTES};

const UNCLOSED: &str = "a quote opens in this row, and does not close within 1 MiB";
const MAX_LINES_A_ROW: usize = 1000;
/// Lines that a bad row looked at are read again. A stray quote costs the lines up to the next quote, so a real file
/// is read twice at most. This bounds a file whose quotes chain from line to line.
const MAX_READINGS: u64 = 8;
const SPARE_BYTES: u64 = 64 << 10;

pub(super) fn records(
    lines: Lines<'_>,
    delimiter: Delimiter,
    each: &mut dyn FnMut(Record) -> Result<(), FileError>,
) -> Result<(), FileError> {
    let delimiter = delimiter.character();
    let mut window = Window { lines, held: VecDeque::new(), delimiter, row_bytes: 0, file_bytes: 0 };
    let mut read = 0;
    while window.reach(0)? {
        let (line, too_long) = (window.held[0].number, window.held[0].too_long);
        window.row_bytes = window.held[0].text.len();
        let row = if too_long { Err(TOO_LONG) } else { window.row()? };
        read += window.row_bytes as u64;
        if read > SPARE_BYTES + MAX_READINGS * window.file_bytes {
            return Err(FileError::Malformed(format!(
                "around line {line}, quotes do not pair up in row after row, and reading past them takes more than \
                 the limit of {MAX_READINGS} passes over the file; write each quote inside a cell twice, and put the \
                 cell in quotes"
            )));
        }
        let last_line = row.as_ref().map_or(0, |(_, last_line)| *last_line);
        let cells = row.map(|(cells, _)| cells).map_err(|cause| {
            let cells = window.held[0].text.split(delimiter).map(String::from);
            Unreadable {
                cause: cause.into(),
                cells: if cause == UNCLOSED { cells.take(MAX_COLUMNS).collect() } else { Vec::new() },
            }
        });
        window.held.drain(..=last_line);
        each(Record { line, cells })?;
    }
    Ok(())
}

struct Window<'a> {
    lines: Lines<'a>,
    held: VecDeque<Line>,
    delimiter: char,
    /// The lines that the row in hand has looked at, and all lines so far.
    row_bytes: usize,
    file_bytes: u64,
}

/// A held line, and a byte of it.
type Place = (usize, usize);

enum Quoted {
    /// The place is that of the delimiter, or the line's end.
    Closed(String, Place),
    /// Like `"Best" deals`, where the quotes are part of the text.
    Literal,
    Unclosed,
}

impl Window<'_> {
    fn reach(&mut self, index: usize) -> io::Result<bool> {
        if self.held.len() <= index
            && let Some(line) = self.lines.next()?
        {
            self.file_bytes += line.text.len() as u64 + 1;
            self.held.push_back(line);
        }
        Ok(index < self.held.len())
    }

    /// The cells that begin at the first held line, and the last line that they take.
    fn row(&mut self) -> io::Result<Result<(Vec<String>, usize), &'static str>> {
        let (mut cells, mut line, mut at) = (Vec::new(), 0, 0);
        loop {
            let rest = &self.held[line].text[at..];
            let plain = rest.find(self.delimiter).unwrap_or(rest.len());
            let indent = rest.len() - rest.trim_start_matches(' ').len();
            let quoted = if rest[indent..].starts_with('"') {
                self.quoted((line, at + indent + 1))?
            } else {
                Quoted::Literal
            };
            match quoted {
                Quoted::Closed(cell, end) => {
                    cells.push(cell);
                    (line, at) = end;
                }
                Quoted::Literal => {
                    cells.push(self.held[line].text[at..at + plain].into());
                    at += plain;
                }
                Quoted::Unclosed => {
                    return Ok(Err(UNCLOSED));
                }
            }
            if at == self.held[line].text.len() {
                return Ok(Ok((cells, line)));
            }
            if cells.len() == MAX_COLUMNS {
                return Ok(Err(TOO_WIDE));
            }
            at += 1;
        }
    }

    fn quoted(&mut self, (first_line, mut at): Place) -> io::Result<Quoted> {
        let (mut cell, mut line) = (String::new(), first_line);
        loop {
            let Line { text, end, .. } = &self.held[line];
            let Some((inside, after)) = text[at..].split_once('"') else {
                cell.extend([&text[at..], end]);
                (line, at) = (line + 1, 0);
                if line == MAX_LINES_A_ROW || !self.reach(line)? {
                    return Ok(Quoted::Unclosed);
                }
                self.row_bytes += self.held[line].text.len() + 1;
                if self.row_bytes > MAX_ROW_BYTES {
                    return Ok(Quoted::Unclosed);
                }
                continue;
            };
            cell.push_str(inside);
            if after.starts_with('"') {
                cell.push('"');
                at += inside.len() + 2;
                continue;
            }
            let after = after.trim_start_matches(' ');
            return Ok(if after.is_empty() || after.starts_with(self.delimiter) {
                Quoted::Closed(cell, (line, text.len() - after.len()))
            } else if line == first_line {
                Quoted::Literal
            } else {
                Quoted::Unclosed
            });
        }
    }
}
