//! One line of a web server's list of redirects, as a record.

use super::{Each, Record, Unreadable};
use crate::FileError;

pub(super) const CATCH_ALL: &str = "this takes every other path; give the domain that address, with `firn domains edit NAME --not-found-url URL`";

#[derive(Default)]
pub(super) struct Redirect {
    pub from: String,
    pub to: String,
    pub status: String,
    pub forwards_path: bool,
    pub any_case: bool,
    /// Why no link can do what this line does.
    pub fault: Option<&'static str>,
}

impl Redirect {
    pub(super) fn emit(self, line: u64, each: Each<'_>) -> Result<(), FileError> {
        let fault = self.fault.or(if self.from.contains('?') {
            Some("this depends on the query, and a code cannot; add a rule to the link afterwards")
        } else if self.to.starts_with('/') {
            Some("the destination is a path on the old site; write it as a whole URL")
        } else {
            None
        });
        let fields = [
            ("short_url", self.from),
            ("url", self.to),
            ("redirect_status", self.status),
            ("forward_path", self.forwards_path.to_string()),
        ];
        let fields = fields.into_iter().chain(self.any_case.then(|| ("any_case", "true".into())));
        let (headings, cells) = fields.map(|(heading, cell)| (heading.to_owned(), cell)).unzip();
        let cells = match fault {
            Some(cause) => Err(Unreadable { cause: cause.into(), cells }),
            None => Ok(cells),
        };
        each(Record { line, cells }, Some(headings))
    }
}
