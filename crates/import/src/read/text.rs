//! Bytes as text, and text as lines of a bounded length.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};

use encoding_rs::{DecoderResult, UTF_8, WINDOWS_1252};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::{Encoding, FileError, MAX_ROW_BYTES};

const CHUNK: usize = 64 << 10;

pub(super) type Reader<'a> = BufReader<DecodeReaderBytes<&'a File, Vec<u8>>>;

#[derive(Clone, Copy)]
pub(super) struct Text(&'static encoding_rs::Encoding);

impl Text {
    /// A byte-order mark decides, then the caller. Failing both, what is not UTF-8 is Windows-1252.
    pub(super) fn of(
        mut file: &File,
        given: Option<Encoding>,
        notes: &mut Vec<String>,
    ) -> Result<Self, FileError> {
        let mut start = Vec::new();
        file.rewind()?;
        file.take(3).read_to_end(&mut start)?;
        let marked = encoding_rs::Encoding::for_bom(&start).map(|(encoding, _)| encoding);
        let text = match marked.or(given.map(|given| given.0)) {
            Some(encoding) => Self(encoding),
            None if is_utf8(file)? => Self(UTF_8),
            None => {
                let note = "The file is not UTF-8, and was read as Windows-1252. If accents look wrong, name its \
                            encoding with --encoding.";
                notes.push(note.into());
                Self(WINDOWS_1252)
            }
        };
        if text.reader(file)?.fill_buf()?.contains(&0) {
            let cause = "this is not CSV, JSON or xlsx; if it is UTF-16 with no byte-order mark, say so with \
                         --encoding utf-16le or utf-16be";
            return Err(FileError::unclear("encoding", cause));
        }
        Ok(text)
    }

    pub(super) fn is_utf8(self) -> bool {
        self.0 == UTF_8
    }

    pub(super) fn reader(self, mut file: &File) -> io::Result<Reader<'_>> {
        file.rewind()?;
        let decoded = DecodeReaderBytesBuilder::new().encoding(Some(self.0)).strip_bom(true).build(file);
        Ok(BufReader::with_capacity(CHUNK, decoded))
    }

    pub(super) fn lines(self, file: &File) -> io::Result<Lines<'_>> {
        Ok(Lines { reader: self.reader(file)?, number: 0 })
    }
}

fn is_utf8(mut file: &File) -> io::Result<bool> {
    file.rewind()?;
    let mut decoder = UTF_8.new_decoder_without_bom_handling();
    let (mut bytes, mut text) = (vec![0; CHUNK], vec![0; 2 * CHUNK]);
    loop {
        let length = file.read(&mut bytes)?;
        match decoder.decode_to_utf8_without_replacement(&bytes[..length], &mut text, length == 0).0 {
            DecoderResult::Malformed(..) => return Ok(false),
            _ if length == 0 => return Ok(true),
            _ => {}
        }
    }
}

/// Lines end in LF, CRLF or CR.
pub(super) struct Lines<'a> {
    reader: Reader<'a>,
    number: u64,
}

pub(super) struct Line {
    pub number: u64,
    /// Cut short if it is `too_long`.
    pub text: String,
    pub end: &'static str,
    pub too_long: bool,
}

pub(super) const TOO_LONG: &str = "the row is longer than the limit of 1 MiB";

impl Lines<'_> {
    pub(super) fn next(&mut self) -> io::Result<Option<Line>> {
        let (mut bytes, mut end) = (Vec::new(), "");
        while end.is_empty() {
            let chunk = self.reader.fill_buf()?;
            if chunk.is_empty() {
                break;
            }
            let length = chunk.iter().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(chunk.len());
            bytes.extend_from_slice(&chunk[..length.min(MAX_ROW_BYTES + 1 - bytes.len())]);
            end = chunk.get(length).map_or("", |&byte| if byte == b'\n' { "\n" } else { "\r" });
            self.reader.consume(length + end.len());
        }
        if end == "\r" && self.reader.fill_buf()?.first() == Some(&b'\n') {
            self.reader.consume(1);
            end = "\r\n";
        }
        if bytes.is_empty() && end.is_empty() {
            return Ok(None);
        }
        self.number += 1;
        let too_long = bytes.len() > MAX_ROW_BYTES;
        let text =
            String::from_utf8(bytes).unwrap_or_else(|cut| String::from_utf8_lossy(cut.as_bytes()).into());
        Ok(Some(Line { number: self.number, text, end, too_long }))
    }
}
