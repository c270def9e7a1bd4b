//! A dump of YOURLS's database, as mysqldump, phpMyAdmin and Adminer write it. Only the link table's rows are read.

use super::sql_tokens::{Token, Tokens};
use super::text::{Reader, TOO_LONG};
use super::{Each, Record};
use crate::{FileError, MAX_ROW_BYTES};

const COLUMNS: [&str; 6] = ["keyword", "url", "title", "timestamp", "ip", "clicks"];
/// Of a statement's start, or of a row. YOURLS needs far fewer.
const MAX_ITEMS: usize = 200;
/// Each row gets a copy of their names. Plugins add a few columns at most.
const MAX_COLUMNS: usize = 30;

/// `start` is the file's first lines that are not empty or `#` comments.
pub(super) fn begins(start: &[String]) -> bool {
    let begins_with = |line: &String, starts: &[&str]| {
        starts.iter().any(|start| line.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start)))
    };
    let is_statement = |line: &String| {
        begins_with(
            line,
            &[
                "insert into ",
                "insert ignore ",
                "replace into ",
                "create table ",
                "drop table ",
                "set names ",
                "set sql_mode",
                "/*!",
                "/*m!",
            ],
        )
    };
    let may_open = |line: &String| {
        is_statement(line)
            || begins_with(line, &["--", "/*", "set ", "use ", "create ", "lock ", "start transaction"])
    };
    start.first().is_some_and(may_open) && start.iter().any(is_statement)
}

struct Dump<'a> {
    tokens: Tokens<'a>,
    /// Of the link table, as it was created.
    columns: Vec<String>,
    /// The offset of the dump's times, if it gives one.
    offset: String,
    has_link_table: bool,
}

pub(super) fn records(reader: Reader<'_>, each: Each<'_>) -> Result<(), FileError> {
    let columns = COLUMNS.map(String::from).into();
    let mut dump =
        Dump { tokens: Tokens::new(reader), columns, offset: String::new(), has_link_table: false };
    let mut start = Vec::new();
    while let Some(token) = dump.tokens.next()? {
        match token {
            Token::Mark(b';') => dump.note(&std::mem::take(&mut start)),
            _ if is(&token, "values") => {
                if let Some(columns) = dump.link_columns(&std::mem::take(&mut start)) {
                    dump.rows(&columns, each)?;
                }
            }
            Token::Word(text) | Token::Text(text) if text.len() > 200 => {}
            _ if start.len() < MAX_ITEMS => start.push(token),
            _ => {}
        }
    }
    if !dump.has_link_table {
        return Err(FileError::Malformed(
            "this SQL dump has no rows of YOURLS's link table, which is called yourls_url".into(),
        ));
    }
    Ok(())
}

fn is(token: &Token, wanted: &str) -> bool {
    matches!(token, Token::Word(word) if word.eq_ignore_ascii_case(wanted))
}

/// The table that a statement names, and the first word of each item in the brackets after it.
fn table(statement: &[Token]) -> Option<(String, Vec<String>)> {
    let name = |token: &Token| match token {
        Token::Word(name) | Token::Text(name) => Some(name.to_lowercase()),
        Token::Mark(_) => None,
    };
    let open = statement.iter().position(|token| *token == Token::Mark(b'(')).unwrap_or(statement.len());
    let firsts = statement[open..].windows(2).filter(|pair| matches!(pair[0], Token::Mark(b'(' | b',')));
    let is_column = |name: &String| name.parse::<u32>().is_err();
    let columns = firsts.filter_map(|pair| name(&pair[1])).filter(is_column);
    let is_index = |name: &String| matches!(name.as_str(), "primary" | "key" | "unique" | "index");
    Some((
        name(statement[..open].last()?)?,
        columns.take_while(|name| !is_index(name)).take(MAX_COLUMNS).collect(),
    ))
}

fn holds_links(columns: &[String]) -> bool {
    ["keyword", "url"].iter().all(|wanted| columns.iter().any(|column| column == wanted))
}

impl Dump<'_> {
    /// A statement that has no rows.
    fn note(&mut self, statement: &[Token]) {
        for part in statement.windows(3) {
            if let [name, Token::Mark(b'='), Token::Text(offset)] = part
                && is(name, "time_zone")
                && offset.starts_with(['+', '-'])
            {
                self.offset = format!(" {offset}");
            }
        }
        if statement.iter().any(|token| is(token, "create"))
            && let Some((_, columns)) = table(statement).filter(|(_, columns)| holds_links(columns))
        {
            self.columns = columns;
        }
    }

    /// `None` if the statement fills another table.
    fn link_columns(&self, statement: &[Token]) -> Option<Vec<String>> {
        let (name, columns) = table(statement)?;
        if columns.is_empty() {
            name.ends_with("url").then(|| self.columns.clone())
        } else {
            holds_links(&columns).then_some(columns)
        }
    }

    fn rows(&mut self, columns: &[String], each: Each<'_>) -> Result<(), FileError> {
        self.has_link_table = true;
        let mut next = self.tokens.next()?;
        while next == Some(Token::Mark(b'(')) {
            let (line, mut cells) = (self.tokens.line, self.row()?);
            if let Some((cells, at)) =
                cells.as_mut().zip(columns.iter().position(|column| column == "timestamp"))
                && let Some(time) = cells.get_mut(at).filter(|time| time.contains(':'))
            {
                time.push_str(&self.offset);
            }
            each(Record { line, cells: cells.ok_or_else(|| TOO_LONG.into()) }, Some(columns.into()))?;
            next = self.tokens.next()?;
            if next == Some(Token::Mark(b',')) {
                next = Some(self.tokens.next()?.ok_or_else(|| self.cut())?);
            }
        }
        Ok(())
    }

    /// `None` if it is too long.
    fn row(&mut self) -> Result<Option<Vec<String>>, FileError> {
        let (mut cells, mut cell, mut bytes) = (Vec::new(), String::new(), 0);
        loop {
            match self.tokens.next()?.ok_or_else(|| self.cut())? {
                Token::Mark(mark @ (b',' | b')')) => {
                    bytes += cell.len();
                    let fits = bytes <= MAX_ROW_BYTES && cells.len() < MAX_ITEMS;
                    cells.extend(Some(std::mem::take(&mut cell)).filter(|_| fits));
                    if mark == b')' {
                        return Ok(fits.then_some(cells));
                    }
                }
                Token::Mark(_) => {}
                token if is(&token, "null") => {}
                // The last one counts, since a text may follow the name of its character set.
                Token::Text(text) => cell = text,
                Token::Word(word) => {
                    let bytes = word.strip_prefix("0x").and_then(|digits| hex::decode(digits).ok());
                    cell = bytes.map_or(word, |bytes| String::from_utf8_lossy(&bytes).into());
                }
            }
        }
    }

    fn cut(&self) -> FileError {
        FileError::Malformed(format!(
            "this SQL dump is not whole: it ends in line {}, among the links",
            self.tokens.line
        ))
    }
}
