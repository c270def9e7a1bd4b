//! Turns records into links.

mod cell;
mod cells;
mod dates;
mod draft;
mod more;
mod remarks;
mod routing;
mod row;
mod short_link;
mod spelling;
mod status;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::cell_text::{listed, trim};
use crate::error::excerpt;
use crate::layout::Layout;
use crate::read::{Record, Source, Table, Unreadable};
use crate::{DateOrder, Details, Entry, Field, FileError, Format, Options, Original, Verdict};
use cells::Row;
use dates::Dates;
use remarks::Remarks;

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
    remarks: Remarks,
    in_table: bool,
    in_workbook: bool,
    is_golink: bool,
    /// Those of the row in hand, if originals are kept.
    headings: Option<Arc<[String]>>,
    description: Description,
}

type Emit<'a> = &'a mut dyn FnMut(Entry, Details) -> Result<(), FileError>;

impl<'a> Interpreter<'a> {
    pub(crate) fn new(options: &'a Options, date_order: Option<DateOrder>, keeps_originals: bool) -> Self {
        Self {
            options,
            dates: Dates::new(date_order, &options.timezone),
            remarks: Remarks::default(),
            in_table: false,
            in_workbook: false,
            is_golink: false,
            headings: keeps_originals.then(Arc::default),
            description: Description::default(),
        }
    }

    pub(crate) fn read(&mut self, source: &Source, emit: Emit<'_>) -> Result<(), FileError> {
        if let Some(table) = &source.table {
            (self.in_table, self.in_workbook) = (true, source.is_workbook());
            self.describe(&table.layout);
            if let Some(headings) = self.headings.as_mut().filter(|_| !table.has_header) {
                *headings = table.layout.field_names().into();
            }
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
            return emit(
                Entry { line: record.line, row: self.description.rows, old: None, verdict },
                Details::default(),
            );
        }
        self.row(&table.layout, record, emit)
    }

    fn row(&mut self, layout: &Layout, record: Record, emit: Emit<'_>) -> Result<(), FileError> {
        self.description.rows += 1;
        let (line, row) = (record.line, self.description.rows);
        let (verdicts, cells) = match record.cells {
            Ok(cells) => {
                let Self { in_table, in_workbook, options, .. } = *self;
                let read = Row { layout, cells: &cells, line, in_table, in_workbook, options };
                (read.verdicts(&mut self.dates, &mut self.remarks), cells)
            }
            Err(Unreadable { cause, cells }) => {
                let old = layout
                    .column(Field::ShortUrl)
                    .or(layout.column(Field::Code))
                    .and_then(|column| cells.get(column));
                let old = old.filter(|old| (1..2000).contains(&old.len())).cloned();
                (vec![(old, Verdict::Rejected(cause), Details::default())], cells)
            }
        };
        let original = self.headings.clone().map(|headings| Arc::new(Original { headings, cells }));
        verdicts.into_iter().try_for_each(|(old, verdict, details)| {
            emit(Entry { line, row, old, verdict }, Details { original: original.clone(), ..details })
        })
    }

    fn describe(&mut self, layout: &Layout) {
        self.is_golink |= layout.is_golink;
        if let Some(headings) = &mut self.headings {
            *headings = layout.headings.as_slice().into();
        }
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
        let (order, Description { format, columns, notes, .. }) =
            (self.dates.decide()?, &mut self.description);
        if *format == Format::Dub && !columns.contains_key(&Field::Password) {
            let note = "Dub's CSV holds no passwords, expiries or targeting, so every link arrives open and leads to its \
                        main destination. To keep those, import the JSON of Dub's API instead.";
            notes.push(note.into());
        }
        if self.is_golink {
            let note = "The file was read as golink's. Its links match in any letter case and pass on the rest of a path, \
                        but a visitor must type the hyphens of a code.";
            notes.push(note.into());
        }
        notes.extend(self.remarks.notes(*format, order, &self.options.timezone));
        Ok((self.description, order))
    }
}
