//! Reads other shorteners' exports, and writes Firn's.
//!
//! [`LinkFile::open`] surveys a whole file before it hands out a single link, so whatever is ambiguous or unreadable
//! about the file is known before anything is stored. What is wrong with one row concerns that row alone.
//! `layout` knows which heading holds which field, `read` turns bytes into cells, and `meaning` turns those into links.

mod cell_text;
mod entry;
mod error;
pub mod export;
mod extra;
mod field;
mod layout;
mod meaning;
mod more;
mod options;
mod read;
mod repeats;
pub mod report;
pub mod sheet;

use std::fs::File;
use std::ops::ControlFlow;
use std::path::Path;

pub use entry::{Details, Draft, Entry, Original, Root, Verdict};
pub use error::FileError;
pub use extra::PROBLEM_HEADING;
pub use field::Field;
pub use layout::Format;
pub use meaning::Description;
pub use more::{Given, More};
pub use options::{Columns, DateOrder, Delimiter, Encoding, Options, Zone};

use meaning::Interpreter;
use read::Source;
use repeats::{Repeats, Tally};

pub const MAX_ROW_BYTES: usize = 1 << 20;

pub struct LinkFile {
    source: Source,
    options: Options,
    date_order: Option<DateOrder>,
    repeats: Repeats,
    keeps_originals: bool,
    pub description: Description,
}

impl LinkFile {
    /// `scratch` is a folder for working files, which have no names and so never outlive the process.
    pub fn open(file: File, options: Options, scratch: &Path) -> Result<Self, FileError> {
        Self::open_while(file, options, scratch, &|| true)
    }

    /// Gives up with [`FileError::Stopped`] once the file is no longer wanted.
    pub fn open_while(
        file: File,
        options: Options,
        scratch: &Path,
        is_wanted: &dyn Fn() -> bool,
    ) -> Result<Self, FileError> {
        let source = Source::open(file, &options, scratch)?;
        let survey = |date_order| {
            let mut interpreter = Interpreter::new(&options, date_order, false);
            let mut tally = Tally::new(source.bytes()?, scratch)?;
            interpreter.read(&source, &mut |entry, _| {
                if is_wanted() { tally.add(&entry, options.domain.as_ref()) } else { Err(FileError::Stopped) }
            })?;
            Ok::<_, FileError>((interpreter.finish(&source)?, tally))
        };
        let ((description, date_order), mut tally) = survey(options.date_order)?;
        // Which of Bitly's rows is the newest was judged by its own order of day and month.
        if description.format == Format::Bitly && date_order == Some(DateOrder::Dmy) {
            tally = survey(date_order)?.1;
        }
        let repeats = tally.finish(scratch)?;
        Ok(Self { source, options, date_order, repeats, keeps_originals: false, description })
    }

    /// For a caller that gives rows back to be mended.
    pub fn keep_originals(&mut self) {
        self.keeps_originals = true;
    }

    /// Hands over each link of each row, in order, until `each` breaks off.
    pub fn read(&self, mut each: impl FnMut(Entry) -> ControlFlow<()>) -> Result<(), FileError> {
        self.read_in_detail(|entry, _| each(entry))
    }

    pub fn read_in_detail(
        &self,
        mut each: impl FnMut(Entry, Details) -> ControlFlow<()>,
    ) -> Result<(), FileError> {
        let mut repeats = self.repeats.reader()?;
        let mut interpreter = Interpreter::new(&self.options, self.date_order, self.keeps_originals);
        let outcome = interpreter.read(&self.source, &mut |mut entry, mut details| {
            repeats.judge(&mut entry)?;
            if let (Some(host), Verdict::Link(draft)) = (&self.options.domain, &mut entry.verdict) {
                (draft.host, draft.on_default_domain) = (Some(host.clone()), false);
            }
            if let (Some(host), Some(root)) = (&self.options.domain, &mut details.root) {
                root.host = Some(host.clone());
            }
            each(entry, details).continue_value().ok_or(FileError::Stopped)
        });
        error::unless_stopped(outcome)
    }
}
