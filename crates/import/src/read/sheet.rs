//! Opens a table whose headings may be anything, so that only its shape can tell its delimiter and its header.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use super::text::Text;
use super::workbook::Workbook;
use super::{Container, Head, Source, delimited, head_of, is_workbook};
use crate::cell_text::{is_url, listed, trim};
use crate::{Delimiter, Field, FileError, Options};

pub(crate) struct Opened {
    pub source: Source,
    pub head: Head,
    pub delimiter: Delimiter,
    pub is_unmarked_utf8: bool,
}

/// With `wants_urls`, a workbook's sheet that holds some comes before one that does not.
pub(crate) fn open(
    mut file: File,
    options: &Options,
    wants_urls: bool,
    scratch: &Path,
) -> Result<Opened, FileError> {
    let (mut notes, mut start) = (Vec::new(), Vec::new());
    let (container, head, delimiter) = if is_workbook(&file)? {
        let workbook = Workbook::open(&file, scratch)?;
        let (name, head) = first_sheet(&workbook, options, wants_urls)?;
        (Container::Sheet(workbook.into(), name), head, Delimiter::Comma)
    } else {
        let text = Text::of(&file, options.encoding, &mut notes)?;
        let (delimiter, head) = split(&file, text, options)?;
        (Container::Delimited(text, delimiter), head, delimiter)
    };
    file.rewind()?;
    (&file).take(3).read_to_end(&mut start)?;
    let is_unmarked_utf8 = matches!(container, Container::Delimited(text, _) if text.is_utf8())
        && start != "\u{feff}".as_bytes();
    Ok(Opened { source: Source { file, container, table: None, notes }, head, delimiter, is_unmarked_utf8 })
}

impl Source {
    /// See [`Workbook::follow_hyperlinks`].
    pub(crate) fn follow_hyperlinks(&mut self, column: usize) -> Result<(), FileError> {
        match &mut self.container {
            Container::Sheet(workbook, name) => workbook.follow_hyperlinks(name, column),
            _ => Ok(()),
        }
    }
}

fn first_sheet(
    workbook: &Workbook,
    options: &Options,
    wants_urls: bool,
) -> Result<(String, Head), FileError> {
    let (sheets, mut room) = (workbook.sheets(), workbook.room());
    let is_wanted = |name: &&String| {
        options.sheet.as_ref().is_none_or(|wanted| name.to_lowercase() == wanted.to_lowercase())
    };
    let mut first = None;
    for name in sheets.iter().filter(is_wanted) {
        let head = workbook.head(name, &mut room)?;
        if head
            .iter()
            .flat_map(|(_, cells)| cells)
            .any(|cell| !wants_urls || is_url(cell) || Field::Url.is_named(cell))
        {
            return Ok((name.clone(), head));
        }
        first = first.or((!head.is_empty()).then(|| (name.clone(), head)));
    }
    first.ok_or_else(|| {
        FileError::unclear(
            "sheet",
            format!("--sheet must name one of these that has rows: {}", listed(&sheets)),
        )
    })
}

/// By the delimiter that parts the most rows, and parts them most evenly.
fn split(file: &File, text: Text, options: &Options) -> Result<(Delimiter, Head), FileError> {
    let read = |delimiter| {
        let lines = text.lines(file)?;
        Ok::<_, FileError>((delimiter, head_of(|each| delimited::records(lines, delimiter, each))?.0))
    };
    if let Some(given) = options.delimiter {
        return read(given);
    }
    let whole = read(Delimiter::None)?;
    let evenness = |head: &Head| {
        let widths = || head.iter().map(|(_, cells)| cells.len()).filter(|width| *width > 1);
        let first = widths().next();
        (widths().count(), widths().filter(|width| Some(*width) == first).count(), first)
    };
    let all = [Delimiter::Pipe, Delimiter::Comma, Delimiter::Semicolon, Delimiter::Tab]
        .into_iter()
        .filter_map(|one| read(one).ok());
    let Some((delimiter, head)) = all.max_by_key(|(_, head)| evenness(head)) else { return Ok(whole) };
    let first = head.first().map_or(&[][..], |(_, cells)| cells);
    // A comma may also belong to a URL, in a list that has nothing else.
    match first {
        [only] if Field::Url.is_named(trim(only)) || is_url(only) => Ok(whole),
        [url, _, ..] if delimiter != Delimiter::Tab && is_url(url) && url.contains(['?', '#', '@']) => {
            let cause = format!(
                "the file has no header, and its {:?} may part two columns or belong to the URL; add a header, or say which with --delimiter",
                delimiter.character()
            );
            Err(FileError::unclear("delimiter", cause))
        }
        [_] if evenness(&head).0 * 2 < head.len() => Ok(whole),
        _ => Ok((delimiter, head)),
    }
}
