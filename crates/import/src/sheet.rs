//! A table of anything, such as a list of customers, that goes back to its owner with a short URL on each row.

use std::fs::File;
use std::path::Path;

use crate::cell_text::{is_url, listed, trim};
use crate::error::excerpt;
use crate::export::guarded;
use crate::field::plain;
use crate::read::sheet::{Opened, open};
use crate::read::{Head, Record, Unreadable};
use crate::{Delimiter, Field, FileError, Options};

const MAX_ROWS: usize = 50_000;
const MAX_BYTES: usize = 64 << 20;
const HEADINGS: [&str; 2] = ["short_url", "short_url_problem"];

pub enum UrlColumn {
    /// The one that holds URLs.
    Any,
    /// By heading, or by number from 1.
    Named(String),
    /// The caller has one URL for every row.
    None,
}

pub struct Sheet {
    /// Titles, and last the header if there is one.
    top: Vec<Vec<String>>,
    has_header: bool,
    rows: Vec<Row>,
    /// Where [`HEADINGS`] are, if the sheet has been here before.
    own: [Option<usize>; 2],
    delimiter: Delimiter,
    is_workbook: bool,
    is_unmarked_utf8: bool,
}

pub struct Row {
    cells: Vec<String>,
    /// Empty for [`UrlColumn::None`]. The error is why the row can have no link.
    pub url: Result<String, String>,
    short_url: Option<String>,
}

impl Row {
    /// What tells it from other rows, however a spreadsheet has padded it.
    pub fn identity(&self) -> Vec<&str> {
        self.cells.iter().map(|cell| trim(cell)).filter(|cell| !cell.is_empty()).collect()
    }
}

impl Sheet {
    pub fn read(
        file: File,
        options: &Options,
        column: &UrlColumn,
        scratch: &Path,
    ) -> Result<Self, FileError> {
        let Opened { mut source, head, delimiter, is_unmarked_utf8 } =
            open(file, options, !matches!(column, UrlColumn::None), scratch)?;
        let (first_line, headings) = header(&head)?;
        let own = HEADINGS.map(|own| headings.iter().position(|heading| plain(heading) == plain(own)));
        let column = url_column(&head, (first_line, headings), own, column)?;
        column.map_or(Ok(()), |column| source.follow_hyperlinks(column))?;
        // Columns at the end may have no heading.
        let is_usual =
            |width: &usize| head.iter().filter(|(_, cells)| cells.len() >= *width).count() * 2 > head.len();
        let width =
            head.iter().map(|(_, cells)| cells.len()).filter(is_usual).max().unwrap_or(0).max(headings.len());
        let (has_header, is_workbook) = (!headings.is_empty(), source.is_workbook());
        let (mut top, mut rows, mut bytes) = (Vec::new(), Vec::new(), 0);
        source.records(&mut |Record { line, cells }, _| {
            let (mut cells, fault) = match cells {
                Ok(cells) if has_header && !is_workbook && cells.len() > width => {
                    (cells, Some("the row has more cells than the header: put quotes around a cell that holds the delimiter".into()))
                }
                Ok(cells) => (cells, None),
                Err(Unreadable { cause, cells }) => (cells, Some(cause)),
            };
            bytes += cells.iter().map(|cell| size_of::<String>() + cell.len()).sum::<usize>();
            if rows.len() == MAX_ROWS || bytes > MAX_BYTES {
                return Err(FileError::Malformed(format!("a sheet holds at most {MAX_ROWS} rows and {} MiB: split it", MAX_BYTES >> 20)));
            }
            if line < first_line {
                // Excel's `sep=;` would lose its semicolon.
                top.extend(Some(cells).filter(|cells| cells.first().is_some_and(|cell| !cell.starts_with("sep="))));
                return Ok(());
            }
            let [short_url, _] = own.map(|own| Some(std::mem::take(cells.get_mut(own?)?)).filter(|cell| !trim(cell).is_empty()));
            let url = match (fault, column.map(|column| cells.get(column).map_or("", |cell| trim(cell)))) {
                (Some(fault), _) => Err(fault),
                (_, Some("")) => Err("the row has no destination".into()),
                (_, Some(url)) if url.contains(char::REPLACEMENT_CHARACTER) => Err("its URL holds bytes that are not of the file's encoding".into()),
                (_, url) => Ok(url.unwrap_or_default().into()),
            };
            rows.push(Row { cells, url, short_url });
            Ok(())
        })?;
        if rows.is_empty() {
            return Err(FileError::Malformed("the sheet has no rows below its header".into()));
        }
        Ok(Self { top, has_header, rows, own, delimiter, is_workbook, is_unmarked_utf8 })
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// Those that are filled in already.
    pub fn short_urls(&self) -> impl Iterator<Item = &str> {
        self.rows.iter().filter_map(|row| row.short_url.as_deref()).map(trim)
    }

    /// Those with no short URL yet.
    pub fn open_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.short_url.is_none())
    }

    /// As CSV in UTF-8, with a short URL or a problem for each of the [`Sheet::open_rows`].
    pub fn write(self, outcomes: Vec<Result<String, String>>) -> Result<Vec<u8>, csv::Error> {
        let all = self
            .top
            .last()
            .filter(|_| self.has_header)
            .into_iter()
            .chain(self.rows.iter().map(|row| &row.cells));
        let width = all.map(Vec::len).max().unwrap_or(0);
        let url_at = self.own[0].unwrap_or(width);
        let problem_at = self.own[1].or(outcomes.iter().any(Result::is_err).then_some(width.max(url_at + 1)));
        let width = width.max(url_at + 1).max(problem_at.map_or(0, |at| at + 1));
        // Excel needs the mark, and a program that sends none may not expect one.
        let mark = if self.is_unmarked_utf8 { "" } else { "\u{feff}" };
        let delimiter =
            if self.delimiter == Delimiter::None { b',' } else { self.delimiter.character() as u8 };
        let mut table = csv::WriterBuilder::new();
        let mut table = table
            .delimiter(delimiter)
            .terminator(csv::Terminator::CRLF)
            .flexible(true)
            .from_writer(Vec::from(mark));
        let mut write = |cells: Vec<String>, added: Option<[String; 2]>| {
            let mut cells: Vec<_> =
                cells.into_iter().map(|cell| if self.is_workbook { as_text(cell) } else { cell }).collect();
            if let Some([url, problem]) = added {
                cells.resize(width, String::new());
                cells[url_at] = url;
                problem_at.into_iter().for_each(|at| cells[at] = guarded(problem.clone()));
            }
            table.write_record(cells)
        };
        let (header_at, mut outcomes) =
            (self.top.len().checked_sub(1).filter(|_| self.has_header), outcomes.into_iter());
        for (at, cells) in self.top.into_iter().enumerate() {
            let heading =
                |n: usize| self.own[n].and_then(|own| cells.get(own).cloned()).unwrap_or(HEADINGS[n].into());
            let added = (Some(at) == header_at).then(|| [heading(0), heading(1)]);
            write(cells, added)?;
        }
        for Row { cells, short_url, .. } in self.rows {
            let outcome = short_url.map(Ok).or_else(|| outcomes.next()).unwrap_or(Ok(String::new()));
            write(
                cells,
                Some(outcome.map_or_else(|problem| [String::new(), problem], |url| [url, String::new()])),
            )?;
        }
        table.into_inner().map_err(|error| error.into_error().into())
    }
}

/// A workbook's text must not become a formula. A telephone number such as `+44 20 7946 0000` stays as it is.
fn as_text(cell: String) -> String {
    if cell.chars().all(|c| c.is_ascii_digit() || " +-()./".contains(c)) || cell.starts_with('\'') {
        cell
    } else {
        guarded(cell)
    }
}

/// The line of the first row of data, and the headings if there are any. A title may stand above them.
fn header(head: &Head) -> Result<(u64, &[String]), FileError> {
    let is_data = |cell: &String| {
        cell.contains("://") || cell.contains('@') || cell.bytes().filter(u8::is_ascii_digit).count() > 6
    };
    let filled = |cells: &[String]| cells.iter().filter(|cell| !trim(cell).is_empty()).count();
    let is_a_table = head.iter().filter(|(_, cells)| filled(cells) > 1).count() * 2 >= head.len();
    let is_no_title = |(_, cells): &&(u64, Vec<String>)| {
        !is_a_table || filled(cells) > 1 || cells.iter().any(|cell| cell.contains("://"))
    };
    let (line, cells) =
        head.iter().find(is_no_title).ok_or_else(|| FileError::Malformed("the file is empty".into()))?;
    let is_named = cells.iter().any(|cell| Field::Url.is_named(cell) && !cell.contains("://"));
    let has_header =
        is_named || !cells.iter().any(|cell| is_data(cell) || (cells.len() == 1 && is_url(cell)));
    Ok(if has_header { (line + 1, cells) } else { (*line, &[]) })
}

fn url_column(
    head: &Head,
    (first_line, headings): (u64, &[String]),
    own: [Option<usize>; 2],
    wanted: &UrlColumn,
) -> Result<Option<usize>, FileError> {
    let rows = || head.iter().filter(|(line, _)| *line >= first_line).map(|(_, cells)| cells);
    let width = rows().map(Vec::len).max().unwrap_or(0).max(headings.len());
    let unclear = |cause: &str| {
        let all = if headings.is_empty() { "no header".into() } else { listed(headings) };
        FileError::unclear(
            "column",
            format!(
                "{cause} (the sheet has {all}); name the column of destinations, or give one URL for all rows"
            ),
        )
    };
    match wanted {
        UrlColumn::None => Ok(None),
        UrlColumn::Named(name) => {
            let named = headings
                .iter()
                .position(|heading| trim(heading).to_lowercase() == name.trim().to_lowercase());
            let numbered = name
                .trim()
                .parse::<usize>()
                .ok()
                .filter(|number| (1..=width).contains(number))
                .map(|number| number - 1);
            named
                .or(numbered)
                .map(Some)
                .ok_or_else(|| unclear(&format!("there is no column {}", excerpt(name))))
        }
        UrlColumn::Any => {
            let holds = |column: usize, fits: fn(&str) -> bool| {
                let cells =
                    || rows().filter_map(|cells| cells.get(column)).filter(|cell| !trim(cell).is_empty());
                cells().filter(|cell| fits(cell)).count() * 2 > cells().count()
            };
            let is_named =
                |column: usize| headings.get(column).is_some_and(|heading| Field::Url.is_named(heading));
            let tests: [&dyn Fn(usize) -> bool; 4] = [
                &|column| is_named(column) && holds(column, is_url),
                &|column| holds(column, |cell| cell.contains("://")),
                &is_named,
                &|column| holds(column, |cell| is_url(cell) && (cell.contains('/') || cell.contains("www."))),
            ];
            let fitting = |test: &dyn Fn(usize) -> bool| {
                Vec::from_iter((0..width).filter(|&at| !own.contains(&Some(at)) && test(at)))
            };
            match tests.into_iter().map(fitting).find(|columns| !columns.is_empty()).as_deref() {
                Some(&[column]) => Ok(Some(column)),
                Some(_) => Err(unclear("several columns hold URLs")),
                None => Err(unclear("no column holds URLs")),
            }
        }
    }
}
