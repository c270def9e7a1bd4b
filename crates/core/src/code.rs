//! Short codes. Holding a `Code` proves that the text is in NFC and can be visited.

use std::fmt;
use std::str::FromStr;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategoryGroup, UnicodeEmoji, UnicodeGeneralCategory};

pub const MAX_CHARS: usize = 100;

/// First path segments that the server answers itself.
pub const RESERVED: [&str; 8] =
    ["api", "app", "healthz", "readyz", "robots.txt", "favicon.ico", ".well-known", "-"];

/// Letters of any script, emoji, digits, `-_.~+` and inner slashes.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String, examples("spring"))]
pub struct Code(Box<str>);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CodeError {
    #[error("a code cannot be empty")]
    Empty,
    #[error("a code holds at most {MAX_CHARS} characters")]
    TooLong,
    #[error("a code cannot hold {0:?}; use letters, digits, emoji, - _ . ~ + and inner slashes")]
    Character(char),
    #[error("a slash must stand between two parts of a code")]
    Slash,
    #[error("browsers remove \".\" and \"..\" from a path, so such a code could not be visited")]
    DotSegment,
    #[error("{0:?} is one of the server's own paths")]
    Reserved(&'static str),
}

impl Code {
    /// Trusts the text, which Firn wrote. A later version may allow codes that this one does not.
    pub fn from_stored(text: &str) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The same for every letter case of a code. Going through upper case unites `ß` with `SS`.
    pub fn folded(&self) -> String {
        if self.0.is_ascii() {
            return self.0.to_ascii_lowercase();
        }
        self.0.to_lowercase().to_uppercase().to_lowercase().nfc().collect()
    }

    /// As the path of a short URL, without the leading slash.
    pub fn as_path(&self) -> impl fmt::Display {
        utf8_percent_encode(&self.0, CONTROLS)
    }

    /// As one segment of an API path.
    pub fn as_segment(&self) -> impl fmt::Display {
        const SEGMENT: &AsciiSet = &CONTROLS.add(b'/').add(b'+');
        utf8_percent_encode(&self.0, SEGMENT)
    }
}

impl FromStr for Code {
    type Err = CodeError;

    fn from_str(text: &str) -> Result<Self, CodeError> {
        let text: String = if text.is_ascii() {
            text[..text.len().min(MAX_CHARS + 1)].into()
        } else {
            text.nfc().take(MAX_CHARS + 1).collect()
        };
        if text.is_empty() {
            return Err(CodeError::Empty);
        }
        if text.chars().count() > MAX_CHARS {
            return Err(CodeError::TooLong);
        }
        if let Some(refused) = text.chars().find(|&character| !allowed(character)) {
            return Err(CodeError::Character(refused));
        }
        for segment in text.split('/') {
            match segment {
                "" => return Err(CodeError::Slash),
                "." | ".." => return Err(CodeError::DotSegment),
                _ => {}
            }
        }
        match RESERVED.into_iter().find(|&path| text.split('/').next() == Some(path)) {
            Some(path) => Err(CodeError::Reserved(path)),
            None => Ok(Self(text.into())),
        }
    }
}

fn allowed(character: char) -> bool {
    use GeneralCategoryGroup::{Letter, Mark, Number};
    if character.is_ascii() {
        return character.is_ascii_alphanumeric() || "-_.~+/".contains(character);
    }
    // Persian and several Indic scripts spell words with the zero-width non-joiner.
    character == '\u{200c}'
        || matches!(character.general_category_group(), Letter | Mark | Number)
        || character.is_emoji_char_or_emoji_component()
}

impl TryFrom<String> for Code {
    type Error = CodeError;
    fn try_from(text: String) -> Result<Self, CodeError> {
        text.parse()
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// How a code is generated when none is chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    Snowflake,
    Random,
    Pool,
    Counter,
}

impl FromStr for Strategy {
    type Err = serde::de::value::Error;
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(text))
    }
}
