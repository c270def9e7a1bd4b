//! Destinations with gaps for the rest of a visitor's path. A visitor's text is encoded whole, and no gap is in the scheme
//! or the host, so that text cannot leave its place.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde::{Deserialize, Serialize};

use crate::Destination;
use crate::destination::DestinationError;

/// With [`MAX_GAPS`], it keeps a `Location` within what the gateway passes on.
pub const MAX_PATH_BYTES: usize = 2048;
const MAX_GAPS: usize = 10;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// Letters that stand for the braces while the rest is read as a URL.
const OPEN: &str = "firngapopen";
const CLOSE: &str = "firngapclose";

/// Deserialising trusts the text. Input goes through [`Template::parse`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(value_type = String, examples("https://example.com/browse/PROJ-{1}"))]
pub struct Template(Destination);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TemplateError {
    #[error(transparent)]
    Url(#[from] DestinationError),
    #[error("braces hold a segment's number, as in {{1}}, or {{path}}; write any other brace as %7B or %7D")]
    Braces,
    #[error("a template has from 1 to {MAX_GAPS} placeholders, such as {{1}} or {{path}}")]
    Count,
    #[error(
        "a placeholder cannot stand in the scheme or the host, or a visitor could choose the site; put a / before it"
    )]
    InHost,
    #[error("a placeholder cannot complete a % escape; write the percent sign as %25")]
    InEscape,
}

enum Gap {
    Segment(usize),
    Path,
}

impl Template {
    /// `extra_schemes` is as for [`Destination::parse`].
    pub fn parse(text: &str, extra_schemes: &[String]) -> Result<Self, TemplateError> {
        let (mut rest, mut count) = (text, 0);
        while let Some((before, _, after)) = next_gap(rest) {
            if before.contains(['{', '}']) {
                return Err(TemplateError::Braces);
            }
            if before.bytes().rev().take(2).any(|byte| byte == b'%') {
                return Err(TemplateError::InEscape);
            }
            (rest, count) = (after, count + 1);
        }
        if rest.contains(['{', '}']) || text.contains(OPEN) || text.contains(CLOSE) {
            return Err(TemplateError::Braces);
        }
        if !(1..=MAX_GAPS).contains(&count) {
            return Err(TemplateError::Count);
        }
        if is_in_host(text.split('{').next().unwrap_or_default()) {
            return Err(TemplateError::InHost);
        }
        let read = Destination::parse(&text.replace('{', OPEN).replace('}', CLOSE), extra_schemes)?;
        // Again, since a browser forgives spellings such as `https:/host`.
        match read.as_str().split_once(OPEN) {
            None => Err(TemplateError::Count),
            Some((head, _)) if is_in_host(head) => Err(TemplateError::InHost),
            Some(_) => {
                Ok(Self(Destination::from_checked(read.as_str().replace(OPEN, "{").replace(CLOSE, "}"))))
            }
        }
    }

    /// With its placeholders as text. Its host is that of every visit.
    pub fn unfilled(&self) -> &Destination {
        &self.0
    }

    /// `path` follows the code's slash, as it was sent. `None` if it has no segment. A missing segment leaves its gap empty.
    pub fn fill(&self, path: &str) -> Option<Destination> {
        let encoded =
            |segment| percent_encode(&Vec::from_iter(percent_decode_str(segment)), RESERVED).to_string();
        let segments: Vec<_> = path.split('/').filter(|segment| !segment.is_empty()).map(encoded).collect();
        segments.first()?;
        let (mut url, mut rest) = (String::new(), self.0.as_str());
        while let Some((before, gap, after)) = next_gap(rest) {
            url.push_str(before);
            let is_in_query = url.contains('?') && !url.contains('#');
            match gap {
                Gap::Segment(number) => url.extend(segments.get(number - 1).map(String::as_str)),
                Gap::Path => url.push_str(&segments.join(if is_in_query { "%2F" } else { "/" })),
            }
            rest = after;
        }
        Some(Destination::from_checked(url + rest))
    }
}

/// With the text before and after it.
fn next_gap(text: &str) -> Option<(&str, Gap, &str)> {
    let (before, rest) = text.split_once('{')?;
    let (name, after) = rest.split_once('}')?;
    let number = name.parse().ok().filter(|number| (1..100).contains(number) && !name.starts_with('+'));
    Some((before, if name == "path" { Gap::Path } else { Gap::Segment(number?) }, after))
}

/// Whether what follows `head` would still be part of a URL's scheme or host.
fn is_in_host(head: &str) -> bool {
    let has_ended = |authority: &str| authority.trim_start_matches('/').contains(['/', '?', '#']);
    match head.split_once(':') {
        Some((_, rest)) if rest.starts_with('/') => !has_ended(rest),
        // Like `mailto:`, which has no host.
        Some((scheme, _)) if scheme.bytes().all(|byte| byte.is_ascii_alphabetic()) => false,
        _ => !has_ended(head),
    }
}
