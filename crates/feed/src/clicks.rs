//! Writes clicks as JSON. Most of a click repeats what others said, so each piece is escaped once and then copied.

use std::ops::Range;

use firn_core::stats::{Block, DIMENSIONS, Dimension, Kind, Row, TermId};
use firn_core::{UnixMillis, Workspace};
use firn_directory::Directory;
use serde_json::json;

use crate::KnownLinks;

const DOMAIN: usize = DIMENSIONS;

/// 32 hexadecimal digits.
pub fn click_id(row: &Row) -> String {
    format!("{:032x}", row.id())
}

pub struct ClickWriter<'a> {
    block: &'a Block,
    codes: &'a KnownLinks,
    directory: &'a Directory,
    /// For each dimension and then the domain, by term: where its field is in `pieces`, if it was made.
    fields: [Vec<Range<u32>>; DIMENSIONS + 1],
    pieces: Vec<u8>,
    /// The last second that was written, and its text up to the fraction.
    second: (i64, String),
}

impl<'a> ClickWriter<'a> {
    pub fn new(block: &'a Block, codes: &'a KnownLinks, directory: &'a Directory) -> Self {
        Self {
            block,
            codes,
            directory,
            fields: Default::default(),
            pieces: Vec::new(),
            second: (-1, String::new()),
        }
    }

    /// As an array.
    pub fn write_all(&mut self, rows: &[Row], out: &mut Vec<u8>) {
        out.push(b'[');
        for (number, row) in rows.iter().enumerate() {
            out.extend((number > 0).then_some(b','));
            self.write(row, out);
        }
        out.push(b']');
    }

    /// As an object.
    pub fn write(&mut self, row: &Row, out: &mut Vec<u8>) {
        out.extend_from_slice(br#"{"id":""#);
        let id = row.id();
        let digits: [u8; 32] =
            std::array::from_fn(|place| b"0123456789abcdef"[(id >> (124 - 4 * place)) as usize & 15]);
        out.extend_from_slice(&digits);
        out.extend_from_slice(br#"","at":""#);
        self.write_time(row.at, out);
        out.extend_from_slice(br#"","link_id":""#);
        out.extend_from_slice(itoa::Buffer::new().format(row.link.get()).as_bytes());
        out.push(b'"');
        let (block, directory) = (self.block, self.directory);
        self.write_field(DOMAIN, row.domain, out, || {
            ("domain", directory.domain_name(&Workspace::whole_domain(block.domain(row.domain))).into())
        });
        out.extend_from_slice(br#","code":"#);
        // Writing to memory cannot fail.
        let _ = serde_json::to_writer(&mut *out, &self.codes.get(&row.link).map(|code| code.as_str()));
        out.extend_from_slice(if row.kind == Kind::Bot { br#","bot":true"# } else { br#","bot":false"# });
        for dimension in Dimension::ALL {
            self.write_field(dimension as usize, row.term(dimension), out, || {
                (dimension.name(), block.value(row, dimension).into())
            });
        }
        out.push(b'}');
    }

    #[inline]
    fn write_field(
        &mut self,
        column: usize,
        term: TermId,
        out: &mut Vec<u8>,
        field: impl FnOnce() -> (&'static str, String),
    ) {
        let (known, term) = (&mut self.fields[column], term as usize);
        if known.get(term).is_none_or(Range::is_empty) {
            let ((name, value), start) = (field(), self.pieces.len() as u32);
            self.pieces.extend_from_slice(format!(",\"{name}\":{}", json!(value)).as_bytes());
            known.resize(known.len().max(term + 1), 0..0);
            known[term] = start..self.pieces.len() as u32;
        }
        out.extend_from_slice(&self.pieces[known[term].start as usize..known[term].end as usize]);
    }

    /// As [`UnixMillis`] shows itself.
    fn write_time(&mut self, at: UnixMillis, out: &mut Vec<u8>) {
        let (second, millis) = (at.0.div_euclid(1000), at.0.rem_euclid(1000));
        if self.second.0 != second {
            self.second = (second, UnixMillis(second * 1000).to_string().replace('Z', ""));
        }
        out.extend_from_slice(self.second.1.as_bytes());
        if millis > 0 {
            out.push(b'.');
            out.extend([millis / 100, millis / 10 % 10, millis % 10].map(|digit| b'0' + digit as u8));
        }
        out.push(b'Z');
    }
}
