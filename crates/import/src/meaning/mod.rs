//! Turns records into links.

mod cell;
mod dates;
mod row;
mod short_link;
mod spelling;

use std::collections::BTreeMap;

use crate::cell_text::{listed, trim};
use crate::error::excerpt;
use crate::layout::Layout;
use crate::read::{Record, Source, Table};
use crate::{DateOrder, Entry, Field, FileError, Format, Options, Verdict};
use dates::Dates;
use row::Row;

/// JSON objects can each bring keys of their own.
const MAX_IGNORED_COLUMNS: usize = 100;

/// How a file was understood.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Description {
    pub format: Format,
    /// The heading that each field is read from.
    pub columns: BTreeMap<Field, String>,
    pub ignored_columns: Vec<String>,
    pub rows: u64,
    /// What was assumed, in sentences.
    pub notes: Vec<String>,
}

pub(crate) struct Interpreter<'a> {
    options: &'a Options,
    dates: Dates,
    in_table: bool,
    description: Description,
}

type Emit<'a> = &'a mut dyn FnMut(Entry) -> Result<(), FileError>;

impl<'a> Interpreter<'a> {
    pub(crate) fn new(options: &'a Options, date_order: Option<DateOrder>) -> Self {
        Self {
            options,
            dates: Dates::new(date_order, &options.timezone),
            in_table: false,
            description: Description::default(),
        }
    }

    pub(crate) fn read(&mut self, source: &Source, emit: Emit<'_>) -> Result<(), FileError> {
        if let Some(table) = &source.table {
            self.in_table = true;
            self.describe(&table.layout);
            return source.records(&mut |record, _| self.table_row(table, record, emit));
        }
        let mut layout = Layout::of(Vec::new(), &self.options.columns);
        source.records(&mut |record, headings| {
            if let Some(headings) = headings.filter(|headings| *headings != layout.headings) {
                layout = Layout::of(headings, &self.options.columns);
                self.describe(&layout);
            }
            self.row(&layout, record, emit)
        })
    }

    fn table_row(&mut self, table: &Table, record: Record, emit: Emit<'_>) -> Result<(), FileError> {
        let cells = record.cells.as_deref().unwrap_or_default();
        // Exports that were joined end to end each bring the header.
        let is_header = || cells.iter().map(|cell| trim(cell)).eq(&table.layout.headings);
        let is_remark = || cells.first().is_some_and(|cell| cell.starts_with("# ") || cell == "#");
        if table.has_header && (record.line <= table.first_line || is_header()) {
            return Ok(());
        }
        if let Some(first) =
            cells.first().filter(|_| record.line < table.first_line || (is_remark() && cells.len() == 1))
        {
            self.description.rows += 1;
            let verdict =
                Verdict::Skipped(format!("{} was taken for a title or a remark", excerpt(trim(first))));
            return emit(Entry { line: record.line, row: self.description.rows, old: None, verdict });
        }
        self.row(&table.layout, record, emit)
    }

    fn row(
        &mut self,
        layout: &Layout,
        Record { line, cells }: Record,
        emit: Emit<'_>,
    ) -> Result<(), FileError> {
        self.description.rows += 1;
        let mut emit = |(old, verdict)| emit(Entry { line, row: self.description.rows, old, verdict });
        match cells {
            Ok(cells) => {
                let row = Row { layout, cells: &cells, line, in_table: self.in_table, options: self.options };
                row.verdicts(&mut self.dates).into_iter().try_for_each(emit)
            }
            Err(fault) => emit((None, Verdict::Rejected(fault))),
        }
    }

    fn describe(&mut self, layout: &Layout) {
        let Description { format, columns, ignored_columns, .. } = &mut self.description;
        if *format == Format::Sheet {
            *format = layout.format;
        }
        let shown = |heading: &str| heading[..heading.floor_char_boundary(200)].to_owned();
        for (field, column) in layout.fields() {
            columns.entry(field).or_insert_with(|| shown(&layout.headings[column]));
        }
        for (column, heading) in layout.headings.iter().enumerate() {
            let heading = shown(heading);
            let is_new = !heading.is_empty() && !ignored_columns.contains(&heading);
            if !layout.uses(column) && is_new && ignored_columns.len() < MAX_IGNORED_COLUMNS {
                ignored_columns.push(heading);
            }
        }
    }

    /// After every row was read. Also answers with the order of day and month that the file showed.
    pub(crate) fn finish(mut self, source: &Source) -> Result<(Description, Option<DateOrder>), FileError> {
        let Description { columns, ignored_columns, .. } = &self.description;
        let told = self.options.columns.0.iter().filter(|(_, column)| !column.is_empty());
        let mut needed = told.map(|(field, _)| *field).chain([Field::Url]);
        let has_fields = !columns.is_empty() || !ignored_columns.is_empty();
        if let Some(field) = needed.find(|field| has_fields && !columns.contains_key(field)) {
            let all: Vec<_> = columns.values().chain(ignored_columns).cloned().collect();
            let (field, all) = (field.name(), listed(&all));
            let cause =
                format!("nothing is known to hold `{field}` (the file has {all}); use --column {field}=NAME");
            return Err(FileError::unclear("columns", cause));
        }
        let has_codes =
            [Field::Code, Field::ShortUrl, Field::CustomUrl].iter().any(|field| columns.contains_key(field));
        let may_miss_codes = !has_codes && !ignored_columns.is_empty();
        self.description.notes.clone_from(&source.notes);
        if may_miss_codes {
            let note = "No column was read as the code, so codes are generated. If one holds them, name it with \
                        --column code=NAME.";
            self.description.notes.push(note.into());
        }
        Ok((self.description, self.dates.decide()?))
    }
}
