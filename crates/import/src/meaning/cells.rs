//! One row's cells, by field. An error names the column and the value.

use firn_core::Destination;

use super::cell;
use crate::cell_text::trim;
use crate::error::excerpt;
use crate::extra::Extra;
use crate::layout::Layout;
use crate::{Field, Format, Options};

/// A cause may quote the cell.
const MAX_CAUSE_BYTES: usize = 500;

pub(super) struct Row<'a> {
    pub layout: &'a Layout,
    pub cells: &'a [String],
    pub line: u64,
    /// In a table, and not in JSON, text may have been guarded from a spreadsheet.
    pub in_table: bool,
    pub in_workbook: bool,
    pub options: &'a Options,
}

impl Row<'_> {
    pub(super) fn text(&self, field: Field) -> &str {
        self.layout.column(field).map_or("", |column| self.text_at(column))
    }

    pub(super) fn text_at(&self, column: usize) -> &str {
        let text = self.cells.get(column).map_or("", |cell| trim(cell));
        if !self.in_table {
            return text;
        }
        // Firn guarded the rows that it gave back, on top of any guard that they had.
        let text = if self.layout.has(Extra::Problem) { cell::unguarded(text, Format::Firn) } else { text };
        cell::unguarded(text, self.layout.format)
    }

    /// `None` if the cell is blank.
    pub(super) fn value<T, E: std::fmt::Display>(
        &self,
        field: Field,
        read: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, String> {
        let Some(column) = self.layout.column(field) else { return Ok(None) };
        let closes = matches!(
            field,
            Field::MaxClicks | Field::StartsAt | Field::ExpiresAt | Field::Disabled | Field::Deleted
        );
        self.value_at(column, closes, read)
    }

    /// Where a value `closes` the link, one that is not known must not be taken for none.
    pub(super) fn value_at<T, E: std::fmt::Display>(
        &self,
        column: usize,
        closes: bool,
        read: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, String> {
        let text = self.text_at(column);
        let outcome = if closes && cell::is_unknown(text) {
            Err("this may hide a value that closes the link; empty the cell if there is none".into())
        } else if cell::is_blank(text) {
            return Ok(None);
        } else {
            read(text).map_err(|cause| cause.to_string())
        };
        outcome.map(Some).map_err(|cause| {
            let heading = &self.layout.headings[column];
            let heading = &heading[..heading.floor_char_boundary(100)];
            format!("{heading} {}: {}", excerpt(text), &cause[..cause.floor_char_boundary(MAX_CAUSE_BYTES)])
        })
    }

    pub(super) fn destination(&self, text: &str) -> Result<Destination, String> {
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return Err("it holds bytes that are not of the file's encoding".into());
        }
        Destination::parse(text, &self.options.extra_schemes).map_err(|error| {
            let advice = if self.in_workbook && !text.contains(':') {
                ". If the cell shows a name for a link, as a HYPERLINK formula does, put the address itself there"
            } else {
                ""
            };
            format!("{error}{advice}")
        })
    }

    /// A delimiter that should have been quoted moves the cells after it, and cuts its own short. If the last column
    /// holds the kind of value that it should, nothing has moved.
    pub(super) fn check_width(&self) -> Result<(), String> {
        let (cells, columns) = (self.cells.len(), self.layout.headings.len());
        if cells <= columns || self.options.ignore_extra_cells {
            return Ok(());
        }
        let next_is_a_number = trim(&self.cells[columns]).starts_with(|c: char| c.is_ascii_digit());
        let is_last =
            |field| self.layout.column(field) == Some(columns - 1) && !cell::is_blank(self.text(field));
        let ends_in_place = [Field::CreatedAt, Field::ExpiresAt].into_iter().any(is_last)
            || (is_last(Field::Clicks) && cell::count(self.text(Field::Clicks)).is_ok())
            || (is_last(Field::Status) && self.text(Field::Status).eq_ignore_ascii_case("active"));
        if ends_in_place && !next_is_a_number {
            return Ok(());
        }
        Err(format!(
            "the row has {cells} cells for {columns} columns: put quotes around a cell that holds the delimiter, or \
             drop the cells at the end with --ignore-extra-cells"
        ))
    }
}
