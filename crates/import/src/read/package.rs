//! Measures the zip file around a workbook before calamine opens it. Calamine has no limits: it holds each item whole,
//! keeps the table of strings in memory, and copies a font into every style and a path into every sheet. So it is
//! given a copy that holds only parts that were measured here.

use std::fs::File;
use std::io::{BufReader, BufWriter, IntoInnerError, Read, Seek};
use std::path::Path;

use quick_xml::events::Event;
use zip::result::ZipError;
use zip::{ZipArchive, ZipWriter};

use crate::{FileError, MAX_ROW_BYTES};

const MIB: u64 = 1 << 20;
/// Real workbooks unpack to between 4 and 30 times their size.
const UNPACKED: Ratio = Ratio { base: 16 * MIB, times: 100, most: 4096 * MIB };
const TEXT: Ratio = Ratio { base: 32 * MIB, times: 40, most: 256 * MIB };
const MAX_PARTS: usize = 50_000;
const MAX_SHEETS: u64 = 4096;
const MAX_DEPTH: usize = 256;
/// Room for the 65,490 styles that Excel allows.
const MAX_COPIED_BYTES: u64 = 128 * MIB;
/// What calamine keeps of a string, and of any other item, beside its text.
const STRING_BYTES: u64 = 16;
const ITEM_BYTES: u64 = 512;

/// A limit that grows with the file.
struct Ratio {
    base: u64,
    times: u64,
    most: u64,
}

impl Ratio {
    fn of(&self, file_bytes: u64) -> u64 {
        (self.base + self.times * file_bytes).min(self.most)
    }

    fn check(&self, what: &str, bytes: u64, file_bytes: u64) -> Result<(), FileError> {
        if bytes <= self.of(file_bytes) {
            return Ok(());
        }
        Err(too_large(&format!(
            "{what} more than the limit of {} MiB ({} MiB plus {} times the file's size, and {} MiB at most)",
            self.of(file_bytes) / MIB,
            self.base / MIB,
            self.times,
            self.most / MIB
        )))
    }
}

pub(super) struct Package {
    pub copy: File,
    pub unpacked_bytes: u64,
    /// Some cell has one, and all of them fit in memory.
    pub has_hyperlinks: bool,
}

impl Package {
    pub(super) fn measure(file: &File, scratch: &Path) -> Result<Self, FileError> {
        let mut tally = Tally { file_bytes: file.metadata()?.len(), ..Tally::default() };
        let mut parts = ZipArchive::new(BufReader::new(file)).map_err(unreadable)?;
        if parts.len() > MAX_PARTS {
            return Err(too_large(&format!("it has more parts than the limit of {MAX_PARTS}")));
        }
        let mut copy = ZipWriter::new(BufWriter::new(tempfile::tempfile_in(scratch)?));
        for index in 0..parts.len() {
            let name = parts.by_index_raw(index).map_err(unreadable)?.name_raw().to_ascii_lowercase();
            let name = String::from_utf8_lossy(&name).replace('\\', "/");
            if !name.ends_with(".xml") && !name.ends_with(".rels") {
                continue;
            }
            let part = parts.by_index(index).map_err(unreadable)?;
            // What the part says of itself may be a lie, but usually makes the refusal quick.
            UNPACKED.check("it unpacks to", tally.unpacked.saturating_add(part.size()), tally.file_bytes)?;
            match tally.add(part) {
                Ok(()) => {
                    let part = parts.by_index_raw(index).map_err(unreadable)?;
                    copy.raw_copy_file(part).map_err(unreadable)?;
                }
                Err(error) if is_needed(&name) => return Err(error),
                // Add-ins keep large blobs in parts of their own.
                Err(_) => tally.check()?,
            }
        }
        let mut copy = copy.finish().map_err(unreadable)?.into_inner().map_err(IntoInnerError::into_error)?;
        copy.rewind()?;
        // Calamine copies a target into each hyperlink that names it.
        let held = tally.hyperlink_bytes + tally.hyperlinks * (ITEM_BYTES + tally.longest_path);
        Ok(Self {
            copy,
            unpacked_bytes: tally.unpacked,
            has_hyperlinks: (1..=MAX_COPIED_BYTES).contains(&held),
        })
    }
}

fn is_needed(name: &str) -> bool {
    ["sheet", "workbook", "styles.xml", "sharedstrings.xml"].iter().any(|word| name.contains(word))
}

/// It goes by the names of elements and not of parts, since a workbook may name its parts as it likes.
#[derive(Default)]
struct Tally {
    file_bytes: u64,
    unpacked: u64,
    text: u64,
    sheets: u64,
    longest_path: u64,
    styles: u64,
    longest_format: u64,
    hyperlinks: u64,
    hyperlink_bytes: u64,
}

/// The elements that calamine holds whole.
#[derive(Clone, Copy)]
enum Item {
    Cell,
    String,
    Name,
    Sheet,
    Path,
    Style,
    Format,
    Hyperlink,
}

impl Item {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "c" => Self::Cell,
            "si" => Self::String,
            "definedName" => Self::Name,
            "sheet" => Self::Sheet,
            "Relationship" => Self::Path,
            "xf" | "fill" | "border" => Self::Style,
            "font" | "numFmt" => Self::Format,
            "hyperlink" => Self::Hyperlink,
            _ => return None,
        })
    }
}

impl Tally {
    fn add(&mut self, part: impl Read) -> Result<(), FileError> {
        let room = MAX_ROW_BYTES as u64;
        let mut xml = quick_xml::Reader::from_reader(BufReader::new(part).take(room));
        xml.config_mut().expand_empty_elements = true;
        // Each open element: the item that it is, and where it began.
        let (mut open, mut open_items, mut buffer) = (Vec::new(), 0, Vec::new());
        loop {
            if open_items == 0 {
                xml.get_mut().set_limit(room);
            }
            buffer.clear();
            let (began, left) = (self.unpacked, xml.get_ref().limit());
            let event = xml.read_event_into(&mut buffer);
            self.unpacked += left - xml.get_ref().limit();
            if xml.get_ref().limit() == 0 {
                return Err(too_large("one of its cells or texts is longer than the limit of 1 MiB"));
            }
            match event.map_err(not_a_workbook)? {
                Event::Start(_) if open.len() == MAX_DEPTH => {
                    return Err(too_large(&format!(
                        "its XML is nested deeper than the limit of {MAX_DEPTH}"
                    )));
                }
                Event::Start(element) => {
                    let item = Item::named(element.local_name().as_ref());
                    open_items += usize::from(item.is_some());
                    open.push((item, began));
                }
                Event::End(_) => {
                    if let Some((Some(item), began)) = open.pop() {
                        open_items -= 1;
                        self.count(item, self.unpacked - began);
                    }
                }
                Event::Eof if open.is_empty() => return Ok(()),
                Event::Eof => return Err(not_a_workbook("a part ends too soon")),
                _ => {}
            }
            self.check()?;
        }
    }

    fn count(&mut self, item: Item, bytes: u64) {
        match item {
            Item::Cell => {}
            Item::String | Item::Name => self.text += bytes + STRING_BYTES,
            Item::Sheet => (self.sheets, self.text) = (self.sheets + 1, self.text + bytes),
            Item::Path => {
                self.text += bytes + STRING_BYTES;
                self.longest_path = self.longest_path.max(bytes);
            }
            Item::Hyperlink => {
                (self.hyperlinks, self.hyperlink_bytes) = (self.hyperlinks + 1, self.hyperlink_bytes + bytes)
            }
            Item::Style => self.styles += 1,
            Item::Format => {
                self.styles += 1;
                self.longest_format = self.longest_format.max(bytes);
            }
        }
    }

    fn check(&self) -> Result<(), FileError> {
        UNPACKED.check("it unpacks to", self.unpacked, self.file_bytes)?;
        TEXT.check("its table of texts takes", self.text, self.file_bytes)?;
        if self.sheets > MAX_SHEETS {
            return Err(too_large(&format!("it has more sheets than the limit of {MAX_SHEETS}")));
        }
        let copied = self.sheets * self.longest_path + self.styles * (ITEM_BYTES + 2 * self.longest_format);
        if copied > MAX_COPIED_BYTES {
            let limit = MAX_COPIED_BYTES / MIB;
            return Err(too_large(&format!(
                "its styles and sheet names take more than the limit of {limit} MiB"
            )));
        }
        Ok(())
    }
}

pub(super) fn too_large(cause: &str) -> FileError {
    FileError::Malformed(format!("this workbook is too large to read: {cause}; save its links as CSV"))
}

fn unreadable(error: ZipError) -> FileError {
    match error {
        ZipError::Io(error) if error.kind() == std::io::ErrorKind::StorageFull => error.into(),
        other => not_a_workbook(other),
    }
}

pub(super) fn not_a_workbook(error: impl std::fmt::Display) -> FileError {
    FileError::Malformed(format!(
        "this is a zip file, but not a whole xlsx workbook ({error}); unpack it, or save it as xlsx or CSV"
    ))
}
