//! What a caller can say about a file that the file does not say itself.

use std::str::FromStr;

use firn_core::domain::HostName;
use jiff::tz::TimeZone;
use serde::Deserialize;

use crate::Field;
use crate::error::excerpt;

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Moves every row to this domain.
    pub domain: Option<HostName>,
    pub columns: Columns,
    pub date_order: Option<DateOrder>,
    pub timezone: Zone,
    pub encoding: Option<Encoding>,
    pub delimiter: Option<Delimiter>,
    pub sheet: Option<String>,
    pub ignore_extra_cells: bool,
    /// The schemes that destinations may have, beside `http` and `https`.
    pub extra_schemes: Vec<String>,
}

/// Whether 01/02/2026 is in February (`dmy`) or January (`mdy`).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    Dmy,
    Mdy,
}

/// With `none`, each line is one URL.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Delimiter {
    Comma,
    Semicolon,
    Tab,
    Pipe,
    None,
}

impl Delimiter {
    pub(crate) fn character(self) -> char {
        match self {
            Self::Comma => ',',
            Self::Semicolon => ';',
            Self::Tab => '\t',
            Self::Pipe => '|',
            // No line holds one.
            Self::None => '\n',
        }
    }
}

/// The zone of times that name none.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Zone(pub(crate) TimeZone);

impl Default for Zone {
    fn default() -> Self {
        Self(TimeZone::UTC)
    }
}

impl TryFrom<String> for Zone {
    type Error = &'static str;
    fn try_from(name: String) -> Result<Self, Self::Error> {
        TimeZone::get(&name).map(Self).map_err(|_| "expected an IANA time zone, such as Europe/Berlin")
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

impl TryFrom<String> for Encoding {
    type Error = &'static str;
    fn try_from(label: String) -> Result<Self, Self::Error> {
        let found = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        found.map(Self).ok_or("expected an encoding such as utf-8, utf-16le, windows-1251 or shift_jis")
    }
}

/// Written `url=Target,code=2,title=`: a heading, a number from 1, or nothing to leave a field out.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "String")]
pub struct Columns(pub(crate) Vec<(Field, String)>);

impl FromStr for Columns {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut columns: Vec<(Field, String)> = Vec::new();
        for part in text.split(',').filter(|part| !part.trim().is_empty()) {
            match (part.split_once('='), columns.last_mut()) {
                (Some((field, column)), _) => columns.push((field.trim().parse()?, column.trim().into())),
                // The comma was part of a heading.
                (None, Some((_, column))) => column.extend([",", part]),
                (None, None) => {
                    return Err(format!(
                        "expected FIELD=COLUMN, such as url=Target, and not {}",
                        excerpt(part)
                    ));
                }
            }
        }
        Ok(Self(columns))
    }
}

impl TryFrom<String> for Columns {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
