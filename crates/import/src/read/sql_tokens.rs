//! MySQL's words, texts and marks, one at a time. A dump's line can hold a whole table, so a parser that takes a
//! statement at a time would hold all of that.

use std::io::{self, BufRead};

use super::text::Reader;
use crate::MAX_ROW_BYTES;

#[derive(PartialEq)]
pub(super) enum Token {
    /// A keyword, a number or a name.
    Word(String),
    /// Cut short just past the limit of a row.
    Text(String),
    Mark(u8),
}

pub(super) struct Tokens<'a> {
    reader: Reader<'a>,
    pub line: u64,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(reader: Reader<'a>) -> Self {
        Self { reader, line: 1 }
    }

    pub(super) fn next(&mut self) -> io::Result<Option<Token>> {
        while let Some(byte) = self.byte()? {
            match (byte, self.peek()?) {
                (b'#', _) | (b'-', Some(b'-')) => {
                    while self.byte()?.is_some_and(|byte| !matches!(byte, b'\n' | b'\r')) {}
                }
                (b'/', Some(b'*')) => self.comment()?,
                (b'\'' | b'"', _) => return Ok(Some(Token::Text(self.quoted(byte)?))),
                (b'`', _) => return Ok(Some(Token::Word(self.quoted(byte)?))),
                _ if is_of_word(byte) => return Ok(Some(Token::Word(self.word(byte)?))),
                _ if byte.is_ascii_whitespace() => {}
                _ => return Ok(Some(Token::Mark(byte))),
            }
        }
        Ok(None)
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        Ok(self.reader.fill_buf()?.first().copied())
    }

    fn byte(&mut self) -> io::Result<Option<u8>> {
        let byte = self.peek()?;
        self.reader.consume(byte.iter().count());
        self.line += u64::from(byte == Some(b'\n') || byte == Some(b'\r') && self.peek()? != Some(b'\n'));
        Ok(byte)
    }

    /// MySQL runs what stands in `/*! … */`, so that is left to be read.
    fn comment(&mut self) -> io::Result<()> {
        self.byte()?;
        if self.peek()? != Some(b'!') {
            while let Some(byte) = self.byte()? {
                if byte == b'*' && self.peek()? == Some(b'/') {
                    return self.byte().map(drop);
                }
            }
        }
        Ok(())
    }

    fn word(&mut self, first: u8) -> io::Result<String> {
        let mut bytes = vec![first];
        while let Some(byte) = self.peek()?.filter(|&byte| is_of_word(byte)) {
            self.reader.consume(1);
            bytes.extend(Some(byte).filter(|_| bytes.len() <= 2 * MAX_ROW_BYTES + 2));
        }
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    fn quoted(&mut self, quote: u8) -> io::Result<String> {
        let mut bytes = Vec::new();
        while let Some(byte) = self.byte()? {
            let byte = match byte {
                b'\\' if quote != b'`' => match self.byte()? {
                    Some(b'n') => b'\n',
                    Some(b'r') => b'\r',
                    Some(b't') => b'\t',
                    Some(b'0' | b'Z') | None => continue,
                    Some(other) => other,
                },
                _ if byte != quote => byte,
                _ if self.peek()? == Some(quote) => self.byte()?.unwrap_or(quote),
                _ => break,
            };
            bytes.extend(Some(byte).filter(|_| bytes.len() <= MAX_ROW_BYTES));
        }
        Ok(String::from_utf8_lossy(&bytes).into())
    }
}

fn is_of_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}
