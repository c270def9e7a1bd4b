//! Finds a table's header, and with it the delimiter or the sheet.

use std::cmp::Reverse;
use std::fs::File;

use super::text::Text;
use super::workbook::Workbook;
use super::{Container, Head, TOO_WIDE, Table, delimited, head_of, headerless};
use crate::cell_text::{is_url, listed, trim};
use crate::error::excerpt;
use crate::layout::Layout;
use crate::{Delimiter, Field, FileError, Options};

pub(super) fn in_text(
    file: &File,
    text: Text,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<(Container, Table), FileError> {
    use Delimiter::{Comma, None, Pipe, Semicolon, Tab};
    // With one column, a comma is part of a URL. So `None` comes first, and wins a tie.
    let delimiters = options.delimiter.map_or(vec![None, Tab, Comma, Semicolon, Pipe], |given| vec![given]);
    // A limit that one delimiter runs into matters only if no other can read the file.
    let (mut heads, mut limit) = (Vec::new(), Option::None);
    for delimiter in delimiters {
        let lines = text.lines(file)?;
        let (head, hit) = match head_of(|each| delimited::records(lines, delimiter, each)) {
            Ok((head, too_wide)) => (head, too_wide.map(|line| format!("line {line}: {TOO_WIDE}"))),
            Err(FileError::Malformed(cause)) => (Head::new(), Some(cause)),
            Err(error) => return Err(error),
        };
        limit = limit.or(hit);
        heads.push((delimiter, head));
    }
    let (delimiter, table) = table_in(file, text, &heads, options, notes)
        .map_err(|error| limit.map_or(error, FileError::Malformed))?;
    Ok((Container::Delimited(text, delimiter), checked(table)?))
}

fn table_in(
    file: &File,
    text: Text,
    heads: &[(Delimiter, Head)],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<(Delimiter, Table), FileError> {
    if heads.iter().all(|(_, head)| head.is_empty()) {
        return Err(match text.lines(file)?.next()? {
            Some(line) if line.too_long => FileError::RowTooLong(line.number),
            _ => FileError::Malformed("the file is empty".into()),
        });
    }
    let headers = heads.iter().filter_map(|(delimiter, head)| Some((*delimiter, find(head, options)?)));
    if let Some(found) = headers.min_by_key(|(_, table)| strength(table)) {
        return Ok(found);
    }
    let (delimiter, head) = headerless::delimiter(heads, options, notes)?;
    Ok((*delimiter, headerless::table(head, options, notes)?))
}

pub(super) fn in_workbook(
    mut workbook: Workbook,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<(Container, Table), FileError> {
    let mut sheets = workbook.sheets();
    if let Some(wanted) = &options.sheet {
        let all = listed(&sheets);
        sheets.retain(|name| name.to_lowercase() == wanted.to_lowercase());
        if sheets.is_empty() {
            return Err(FileError::unclear("sheet", format!("--sheet must name one of these: {all}")));
        }
    }
    // The first sheet with a header, or else the first with links.
    let (mut chosen, mut others, mut first_error) = (None::<(String, Table, _)>, Vec::new(), None);
    let mut room = workbook.room();
    for name in sheets {
        let (head, mut assumed) = (workbook.head(&name, &mut room)?, Vec::new());
        match find(&head, options).map_or_else(|| headerless::table(&head, options, &mut assumed), Ok) {
            Ok(table) if chosen.as_ref().is_none_or(|(_, best, _)| table.has_header && !best.has_header) => {
                others.extend(chosen.replace((name, table, assumed)).map(|(name, ..)| name));
            }
            Ok(_) => others.push(name),
            Err(error) if !head.is_empty() => first_error = first_error.or(Some(error)),
            Err(_) => {}
        }
    }
    let Some((name, table, assumed)) = chosen else {
        return Err(first_error.unwrap_or_else(|| FileError::Malformed("the workbook is empty".into())));
    };
    notes.extend(assumed);
    if let Some(column) = table.layout.column(Field::Url) {
        workbook.follow_hyperlinks(&name, column)?;
    }
    if !others.is_empty() {
        let (name, others) = (excerpt(&name), listed(&others));
        notes.push(format!("Only the sheet {name} was read. Choose another with --sheet: {others}."));
    }
    Ok((Container::Sheet(Box::new(workbook), name), checked(table)?))
}

/// The record that names a destination and the most other fields. A title may stand above it.
fn find(head: &Head, options: &Options) -> Option<Table> {
    let (mut candidates, mut below_a_url) = (Vec::new(), false);
    for (line, cells) in head {
        if cells.iter().any(|cell| cell.contains("://")) {
            below_a_url |= cells.iter().any(|cell| is_url(cell));
            continue;
        }
        let layout = Layout::of(cells.iter().map(|cell| trim(cell).into()).collect(), &options.columns);
        let named = layout.named_fields();
        if layout.column(Field::Url).is_some() && named > usize::from(below_a_url) {
            candidates.push(Table { layout, first_line: *line, has_header: true });
        }
    }
    candidates.into_iter().min_by_key(strength)
}

/// Less is better. Under the wrong delimiter, a heading drags its neighbours along.
fn strength(Table { layout, first_line, .. }: &Table) -> (Reverse<usize>, u64, Option<usize>) {
    let url_heading = layout.column(Field::Url).map(|column| layout.headings[column].len());
    (Reverse(layout.named_fields()), *first_line, url_heading)
}

fn checked(table: Table) -> Result<Table, FileError> {
    match &table.layout.doubt {
        Some(doubt) => Err(FileError::unclear("columns", doubt)),
        None => Ok(table),
    }
}
