//! JSON and JSON Lines. Links may stand alone, in an array, or inside the pages of an API, and pages may follow
//! one another. Only one link is in memory at a time.

use std::cell::Cell;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::text::{Lines, TOO_LONG, Text};
use super::{Container, Each, MAX_COLUMNS, Record, TOO_WIDE, Unreadable};
use crate::cell_text::trim;
use crate::{Field, FileError, MAX_ROW_BYTES};

/// The keys under which APIs list their links.
const LISTS: [&str; 7] = ["links", "data", "shortUrls", "items", "results", "urls", "records"];
/// Each nested field repeats the names above it.
const MAX_NESTED_NAME_BYTES: usize = 256;
const NAME_TOO_LONG: &str =
    "a nested field's name, with those above it, is longer than the limit of 256 bytes";

/// `None` if the text is not JSON.
pub(super) fn container(file: &File, text: Text) -> Result<Option<Container>, FileError> {
    let (mut lines, mut start) = (text.lines(file)?, Vec::new());
    while start.len() < 4
        && let Some(line) = lines.next()?
    {
        start.extend(Some((line.number, trim(&line.text).to_owned())).filter(|(_, text)| !text.is_empty()));
    }
    let Some((_, first)) = start.first() else { return Ok(None) };
    let is_whole =
        |(_, line): &(u64, String)| line.starts_with('{') && serde_json::from_str::<IgnoredAny>(line).is_ok();
    // A broken first line must not cost the others.
    let goes_on = first.starts_with('[') || first.ends_with(['[', '{', ',', ':']);
    if is_whole(&start[0]) || (start.get(1).is_some_and(is_whole) && !goes_on) {
        return Ok(Some(Container::JsonLines(text)));
    }
    match start.iter().position(|(_, line)| opens_json(line)) {
        Some(0) => Ok(Some(Container::Json(text))),
        // Below a header, a line with delimiters is a row whose first cell is JSON.
        Some(at) if !first.contains([',', ';', '\t']) => Err(FileError::Malformed(format!(
            "JSON begins in line {}; remove the text before and after it",
            start[at].0
        ))),
        _ => Ok(None),
    }
}

/// A title above a table may stand in brackets too.
fn opens_json(line: &str) -> bool {
    let inside = line.trim_start_matches(['[', '{', ' ', '\t']);
    line.starts_with(['[', '{']) && (inside.is_empty() || inside.starts_with(['"', ']', '}']))
}

pub(super) fn lines(mut lines: Lines<'_>, each: Each<'_>) -> Result<(), FileError> {
    while let Some(line) = lines.next()? {
        let text = trim(&line.text);
        let fault = match serde_json::from_str::<IgnoredAny>(text) {
            _ if line.too_long => TOO_LONG.into(),
            _ if text.is_empty() => continue,
            Err(error) => format!("this line is not JSON, from its character {} on", error.column()),
            Ok(_) => match document(text.as_bytes(), line.number, each) {
                Err(FileError::Malformed(cause)) => cause,
                outcome => {
                    outcome?;
                    continue;
                }
            },
        };
        let cells = if line.too_long { Vec::new() } else { vec![text.into()] };
        each(Record { line: line.number, cells: Err(Unreadable { cause: fault, cells }) }, None)?;
    }
    Ok(())
}

pub(super) fn document(text: impl Read, first_line: u64, each: Each<'_>) -> Result<(), FileError> {
    let place =
        Place { line: Cell::new(first_line), row_line: Cell::new(first_line), row_bytes: Cell::new(0) };
    let mut parser = serde_json::Deserializer::from_reader(Counted { text, place: &place, previous: 0 });
    let mut walk = Walk { place: &place, each, failure: None };
    while parser.end().is_err() {
        if let Err(error) = (&mut walk).deserialize(&mut parser) {
            return Err(match walk.failure {
                Some(failure) => failure,
                None if place.row_bytes.get() > MAX_ROW_BYTES => FileError::RowTooLong(place.row_line.get()),
                None if error.is_io() => FileError::Io(error.into()),
                None => FileError::Malformed(format!("this is not whole JSON: {error}")),
            });
        }
    }
    Ok(())
}

struct Place {
    line: Cell<u64>,
    row_line: Cell<u64>,
    row_bytes: Cell<usize>,
}

/// The parser takes a byte at a time, so what has passed through here is where it stands.
struct Counted<'a, R> {
    text: R,
    place: &'a Place,
    previous: u8,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.place.row_bytes.get() > MAX_ROW_BYTES {
            return Err(io::Error::other(TOO_LONG));
        }
        let length = self.text.read(buffer)?;
        for &byte in &buffer[..length] {
            let ends_line = byte == b'\r' || (byte == b'\n' && self.previous != b'\r');
            self.place.line.update(|line| line + u64::from(ends_line));
            self.previous = byte;
        }
        self.place.row_bytes.update(|bytes| bytes + length);
        Ok(length)
    }
}

struct Walk<'a, 'e> {
    place: &'a Place,
    each: Each<'e>,
    failure: Option<FileError>,
}

impl Walk<'_, '_> {
    fn begin_row(&self) -> u64 {
        self.place.row_bytes.set(0);
        self.place.row_line.set(self.place.line.get());
        self.place.line.get()
    }

    fn emit<E: de::Error>(&mut self, line: u64, row: Result<Vec<(String, String)>, &str>) -> Result<(), E> {
        let (headings, cells) = match row.map(|row| row.into_iter().unzip()) {
            Ok((headings, cells)) => (Some(headings), Ok(cells)),
            Err(fault) => (None, Err(fault.into())),
        };
        self.failure = (self.each)(Record { line, cells }, headings).err();
        if self.failure.is_some() { Err(E::custom("stopped")) } else { Ok(()) }
    }

    fn scalar<E: de::Error>(&mut self) -> Result<(), E> {
        self.emit(self.begin_row(), Err("expected an object or a URL"))
    }
}

impl<'de> DeserializeSeed<'de> for &mut Walk<'_, '_> {
    type Value = ();
    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Walk<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("links")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let (line, mut row) = (self.begin_row(), Fields::default());
        let (mut is_page, mut is_link) = (false, false);
        while let Some(key) = map.next_key::<String>()? {
            // YOURLS keys its links link_1, link_2 and so on.
            let numbered = key.strip_prefix("link_").is_some_and(|number| number.parse::<u64>().is_ok());
            if !is_link && (numbered || LISTS.contains(&key.as_str())) {
                is_page = true;
                map.next_value_seed(&mut *self)?;
            } else {
                let value = map.next_value::<Value>()?;
                is_link = is_link || (value.is_string() && Field::Url.is_named(&key));
                row.add(key, value);
            }
        }
        match row.fault {
            _ if is_page && !is_link => Ok(()),
            Some(fault) => self.emit(line, Err(fault)),
            None if row.cells.is_empty() => Ok(()),
            None => self.emit(line, Ok(row.cells)),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(&mut *self)?.is_some() {}
        Ok(())
    }

    fn visit_str<E: de::Error>(self, url: &str) -> Result<(), E> {
        self.emit(self.begin_row(), Ok(vec![("url".into(), url.into())]))
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E: de::Error>(self, _: bool) -> Result<(), E> {
        self.scalar()
    }

    fn visit_u64<E: de::Error>(self, _: u64) -> Result<(), E> {
        self.scalar()
    }

    fn visit_i64<E: de::Error>(self, _: i64) -> Result<(), E> {
        self.scalar()
    }

    fn visit_f64<E: de::Error>(self, _: f64) -> Result<(), E> {
        self.scalar()
    }
}

/// An object as headings and cells. Past a limit it takes no more.
#[derive(Default)]
struct Fields {
    cells: Vec<(String, String)>,
    text_bytes: usize,
    fault: Option<&'static str>,
}

impl Fields {
    /// A nested field is headed like `meta.validUntil`. An array stays JSON.
    fn add(&mut self, heading: String, value: Value) {
        let text = match value {
            _ if self.fault.is_some() => return,
            Value::Object(fields) => {
                for (key, value) in fields {
                    if heading.len() + key.len() >= MAX_NESTED_NAME_BYTES {
                        self.fault = Some(NAME_TOO_LONG);
                        return;
                    }
                    self.add(format!("{heading}.{key}"), value);
                }
                return;
            }
            Value::Null => String::new(),
            // Any text there is then a password.
            Value::Bool(false) | Value::Number(_)
                if (value == false || value == 0) && Field::Password.is_named(&heading) =>
            {
                String::new()
            }
            Value::String(text) => text,
            other => other.to_string(),
        };
        self.text_bytes += heading.len() + text.len();
        if self.cells.len() == MAX_COLUMNS {
            self.fault = Some(TOO_WIDE);
        } else if self.text_bytes > MAX_ROW_BYTES {
            self.fault = Some(TOO_LONG);
        } else {
            self.cells.push((heading, text));
        }
    }
}
