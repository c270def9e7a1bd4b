//! Tables with no header that is understood: a list of URLs, YOURLS's own table and the files of its bulk plugin.

use std::cmp::Reverse;

use firn_core::Code;

use super::{Head, Table};
use crate::cell_text::{is_url, listed, trim};
use crate::layout::{Format, Layout};
use crate::{Delimiter, Field, FileError, Options};

fn rows(head: &Head) -> impl Iterator<Item = &(u64, Vec<String>)> {
    head.iter().filter(|(_, cells)| cells.iter().any(|cell| is_url(cell)))
}

/// `heads` begins with the one that is not split. A comma may part two cells, or belong to a URL.
pub(super) fn delimiter<'a>(
    heads: &'a [(Delimiter, Head)],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<&'a (Delimiter, Head), FileError> {
    let split = |head: &'a Head| rows(head).filter(|(_, cells)| cells.len() > 1);
    let best = heads.iter().min_by_key(|(_, head)| Reverse(split(head).count())).unwrap_or(&heads[0]);
    let (delimiter, head) = best;
    if options.delimiter.is_some() {
        return Ok(best);
    }
    let Some((line, _)) = split(head).next() else {
        // A spreadsheet pads a list with empty cells. With no URL at all, the widest reading names the columns.
        let text = |head: &Head| head.iter().flat_map(|(_, cells)| cells).map(|cell| trim(cell).len()).sum();
        let padded =
            |head: &Head| head.iter().all(|(_, cells)| cells.len() == 1) || rows(head).next().is_none();
        let narrowest =
            heads.iter().filter(|(_, head)| padded(head)).min_by_key::<usize, _>(|(_, head)| text(head));
        return Ok(narrowest.unwrap_or(&heads[0]));
    };
    let like_a_table = |(_, cells): &&(u64, Vec<String>)| {
        !is_url(&cells[0])
            || cells.iter().skip(1).any(|cell| cell.contains("://")) && !cells[0].contains('?')
            || {
                let code = trim(&cells[1]);
                !cells[0].contains(['?', '#', '@']) && (code.is_empty() || code.parse::<Code>().is_ok())
            }
    };
    let (all, parted, tabular) =
        (rows(head).count(), split(head).count(), split(head).filter(like_a_table).count());
    let mark = delimiter.character();
    let told = options.columns.0.iter().any(|(_, column)| !matches!(column.as_str(), "" | "1"));
    if *delimiter == Delimiter::Tab || told || (tabular > 0 && parted * 2 > all) {
        return Ok(best);
    }
    let flag = format!("--delimiter {}", format!("{delimiter:?}").to_lowercase());
    if parted == all {
        let cause = format!(
            "the file has no header, and the {mark:?} in line {line} may part two columns or belong to the URL; \
             say which with {flag} or --delimiter none"
        );
        return Err(FileError::unclear("delimiter", cause));
    }
    notes.push(format!(
        "The {mark:?} in line {line} was read as part of the URL. If it parts columns, use {flag}."
    ));
    Ok(&heads[0])
}

pub(super) fn table(head: &Head, options: &Options, notes: &mut Vec<String>) -> Result<Table, FileError> {
    let Some((first_line, first)) = rows(head).next() else {
        return Err(no_destination(
            head.iter().map(|(_, cells)| cells).min_by_key(|cells| Reverse(cells.len())),
        ));
    };
    let width = rows(head).map(|(_, cells)| cells.len()).max().unwrap_or(1);
    let table = |layout| Table { layout, first_line: *first_line, has_header: false };
    let above = head.iter().take_while(|(line, _)| line < first_line).last().map(|(_, cells)| cells);
    if options.columns.0.iter().any(|(field, column)| *field == Field::Url && column.parse::<usize>().is_ok())
    {
        return Ok(table(Layout::by_position(Format::Sheet, &vec![""; width], &options.columns)));
    }
    let margin =
        rows(head).filter_map(|(_, cells)| cells.iter().position(|cell| !trim(cell).is_empty())).min();
    let margin = margin.unwrap_or(0);
    let holds_urls = |column: usize| {
        let cells = rows(head).filter_map(|(_, cells)| cells.get(margin + column));
        cells.filter(|cell| cell.contains("://")).count() * 2 > rows(head).count()
    };
    let has_header = above.is_some_and(|cells| cells.len() >= width && cells.len() > margin + 1);
    let (format, headings): (_, &[&str]) = match (width - margin, holds_urls(0), holds_urls(1)) {
        (1, ..) => (Format::List, &["url"]),
        _ if has_header => return Err(no_destination(above)),
        (6, false, true) => (Format::Yourls, &["keyword", "url", "title", "timestamp", "ip", "clicks"]),
        (2..=3, false, true) => (Format::Sheet, &["code", "url", "title"]),
        (2..=3, _, false) if is_url(&first[margin]) => (Format::Yourls, &["url", "keyword", "title"]),
        _ => {
            let cause = format!(
                "the file has no header, and line {first_line} holds {}; number its columns, like \
                 --column url=2 --column code=1",
                listed(first)
            );
            return Err(FileError::unclear("columns", cause));
        }
    };
    if format != Format::List {
        let read = headings[..width - margin].join(", ");
        notes
            .push(format!("The file has no header. Its columns were read as {read}; --column changes that."));
    }
    Ok(table(Layout::by_position(format, &[&vec![""; margin], headings].concat(), &options.columns)))
}

fn no_destination(headings: Option<&Vec<String>>) -> FileError {
    let headings = listed(headings.map_or(&[], Vec::as_slice));
    let cause = format!(
        "no column is known to hold the destination (the file has {headings}); name it, like --column url=Target"
    );
    FileError::unclear("columns", cause)
}
