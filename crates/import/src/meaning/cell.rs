//! Numbers, flags and lists, as people and spreadsheets write them.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use crate::Format;
use crate::cell_text::trim;
use crate::export::needs_guard;

/// JavaScript's largest exact integer, which also keeps sums far from overflowing.
const MAX_COUNT: u64 = (1 << 53) - 1;

/// For cells that are not free text.
pub(super) fn is_blank(text: &str) -> bool {
    const BLANKS: [&str; 14] =
        ["", "-", "--", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none", "never", "\\n", "[]"];
    text.len() <= 5 && BLANKS.iter().any(|blank| blank.eq_ignore_ascii_case(text))
}

/// A blank that may stand for a value which the writer could not get.
pub(super) fn is_unknown(text: &str) -> bool {
    ["n/a", "#n/a", "na", "nan"].iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// With the wide digits and marks of East Asian keyboards as plain ones.
pub(super) fn narrow(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || text.len() > 200 { text.into() } else { text.nfkc().collect::<String>().into() }
}

/// Takes off what keeps a spreadsheet from treating text as a formula or a number.
pub(super) fn unguarded(text: &str, format: Format) -> &str {
    match (format, text.strip_prefix('\'')) {
        (Format::Firn, Some(rest)) if needs_guard(rest) => rest,
        (Format::Dub, Some(rest)) if rest.starts_with(['=', '+', '-', '@']) => rest,
        (Format::Firn, _) => text,
        _ => text.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')).unwrap_or(text),
    }
}

/// A count has no fraction, so `1.234` and `1,234` are the same.
pub(super) fn count(text: &str) -> Result<u64, &'static str> {
    const EXPECTED: &str = "expected a whole number that is not negative";
    let text = narrow(text);
    let text = text.trim_start_matches(['+', '\'']);
    let parsed = text.parse().ok().or_else(|| {
        if text.contains(['e', 'E']) {
            let number = text.replace(',', ".").parse::<f64>().ok();
            return number
                .filter(|number| *number >= 0.0 && number.fract() == 0.0)
                .map(|number| number as u64);
        }
        grouped(text).or_else(|| {
            let (whole, fraction) = text.rsplit_once(['.', ','])?;
            grouped(whole).filter(|_| fraction.bytes().all(|digit| digit == b'0'))
        })
    });
    parsed.filter(|count| *count <= MAX_COUNT).ok_or(EXPECTED)
}

/// In threes or, as in India, in twos before the last three.
fn grouped(text: &str) -> Option<u64> {
    let Some(mark) = text.chars().find(|c| !c.is_ascii_digit()) else { return text.parse().ok() };
    let groups: Vec<_> = text.split(mark).collect();
    let [first, middle @ .., last] = &groups[..] else { return None };
    let fits = (mark.is_whitespace() || ",.'’_".contains(mark))
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && middle.iter().all(|group| (2..=3).contains(&group.len()))
        && last.len() == 3;
    groups.concat().parse().ok().filter(|_| fits)
}

pub(super) fn flag(text: &str) -> Result<bool, &'static str> {
    match text.to_lowercase().as_str() {
        "true" | "t" | "yes" | "y" | "1" | "1.0" | "x" | "on" | "wahr" | "vrai" | "verdadero" => Ok(true),
        "false" | "f" | "no" | "n" | "0" | "0.0" | "off" | "falsch" | "faux" | "falso" => Ok(false),
        _ => Err("expected true or false"),
    }
}

pub(super) fn word<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    T::deserialize(StrDeserializer::new(&text.to_lowercase()))
}

pub(super) fn tags(text: &str, format: Format) -> Vec<String> {
    let marks: &[char] = match format {
        Format::Shlink => &['|'],
        Format::Dub => &[','],
        _ => &['|', ',', ';'],
    };
    let mark = marks.iter().find(|mark| text.contains(**mark));
    list(text, mark.map_or(&[], std::slice::from_ref))
}

/// A JSON array of names, or of objects with a name, or else text that is split at `marks`. Nothing is listed twice.
pub(super) fn list(text: &str, marks: &[char]) -> Vec<String> {
    let array =
        Some(text).filter(|text| text.starts_with('[')).and_then(|text| serde_json::from_str(text).ok());
    let name = |item: Value| match item.get("name").unwrap_or(&item) {
        Value::String(name) => trim(name).to_owned(),
        Value::Null => String::new(),
        other => other.to_string(),
    };
    let mut items: Vec<String> = match array {
        Some(Value::Array(items)) => items.into_iter().map(name).collect(),
        _ if text.is_empty() => return Vec::new(),
        _ => text.split(marks).map(|item| trim(item).into()).collect(),
    };
    let mut seen = std::collections::HashSet::new();
    items.retain(|item| !item.is_empty() && seen.insert(item.clone()));
    items
}
