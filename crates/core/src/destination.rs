//! Where a link leads. Holding a `Destination` proves that the text is an absolute ASCII URL, fit for a
//! `Location` header. A valid ASCII URL is kept byte for byte; anything else is encoded once, as a browser would.

use std::fmt;

use serde::{Deserialize, Serialize};
use url::Url;

pub const MAX_BYTES: usize = 8192;

/// These run code or read files in the visitor's browser, so no setting allows them.
pub const NEVER_ALLOWED: [&str; 5] = ["javascript", "vbscript", "data", "blob", "file"];

/// Deserialising trusts the text, and is for what Firn itself stored. Input goes through [`Destination::parse`].
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(value_type = String, examples("https://example.com/spring"))]
pub struct Destination(Box<str>);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DestinationError {
    #[error("the URL is empty")]
    Empty,
    #[error("the URL is longer than the limit of {MAX_BYTES} bytes")]
    TooLong,
    #[error("this is not a URL ({0}); write it like https://example.com/page")]
    Malformed(String),
    #[error("the scheme {0:?} is not allowed; the operator can allow it with --allow-schemes {0}")]
    Scheme(String),
    #[error("the scheme {0:?} is never allowed")]
    UnsafeScheme(String),
    #[error("a URL cannot hold a user name or password")]
    Credentials,
}

impl Destination {
    /// `extra_schemes`, in lower case, pass beside `http` and `https`.
    pub fn parse(text: &str, extra_schemes: &[String]) -> Result<Self, DestinationError> {
        let text = text
            .trim_matches(|c: char| c.is_whitespace() || c.is_control() || "\u{feff}\u{200b}".contains(c));
        if text.is_empty() {
            return Err(DestinationError::Empty);
        }
        if text.len() > MAX_BYTES {
            return Err(DestinationError::TooLong);
        }
        let completed =
            lacks_scheme(text).then(|| format!("https://{}", text.strip_prefix("//").unwrap_or(text)));
        let written = completed.as_deref().unwrap_or(text);
        let url = Url::parse(written).map_err(|error| DestinationError::Malformed(error.to_string()))?;
        if completed.is_some() && !begins_with_host(written, &url) {
            return Err(DestinationError::Malformed(
                "it has no scheme, and does not begin with a host name".into(),
            ));
        }
        check_scheme(url.scheme(), extra_schemes)?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(DestinationError::Credentials);
        }
        let kept = if is_valid_ascii(written, &url) { written } else { url.as_str() };
        if kept.len() > MAX_BYTES {
            return Err(DestinationError::TooLong);
        }
        Ok(Self(kept.into()))
    }

    /// Trusts the text.
    pub(crate) fn from_checked(text: String) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// As a browser reads it.
    pub fn to_url(&self) -> Option<Url> {
        Url::parse(&self.0).ok()
    }

    /// In lower case and Punycode, with no final dot.
    pub fn host(&self) -> Option<String> {
        Some(self.to_url()?.host_str()?.trim_end_matches('.').to_ascii_lowercase())
    }
}

/// `example.com:8080/x` reads as a scheme to a URL parser, but people mean a host and a port.
fn lacks_scheme(text: &str) -> bool {
    let Some((head, rest)) = text.split_once(':') else { return true };
    let head: String = head.chars().filter(|c| !"\t\r\n".contains(*c)).collect();
    let is_scheme = head.starts_with(|c: char| c.is_ascii_alphabetic())
        && head.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    let port = rest.split(['/', '?', '#']).next().unwrap_or_default();
    !is_scheme || ((head.contains('.') || head == "localhost") && port.parse::<u16>().is_ok())
}

/// A bare word, a number or a path would parse once it had a scheme, but was not meant as a URL.
fn begins_with_host(completed: &str, url: &Url) -> bool {
    let rest = &completed["https://".len()..];
    match url.host() {
        _ if rest.starts_with(['/', '\\', '.']) => false,
        Some(url::Host::Domain(name)) => name.trim_end_matches('.').contains('.') || name == "localhost",
        Some(url::Host::Ipv4(address)) => rest.starts_with(&address.to_string()),
        Some(url::Host::Ipv6(_)) => true,
        None => false,
    }
}

fn check_scheme(scheme: &str, extra_schemes: &[String]) -> Result<(), DestinationError> {
    if NEVER_ALLOWED.contains(&scheme) {
        Err(DestinationError::UnsafeScheme(scheme.into()))
    } else if matches!(scheme, "http" | "https") || extra_schemes.iter().any(|allowed| allowed == scheme) {
        Ok(())
    } else {
        Err(DestinationError::Scheme(scheme.into()))
    }
}

fn is_valid_ascii(written: &str, url: &Url) -> bool {
    let legal = written.bytes().all(|byte| byte.is_ascii_graphic() && !br#""<>\^`{|}"#.contains(&byte));
    // A browser would resolve `https:example.com` against the short link's own address.
    let after_scheme = written.get(url.scheme().len() + 1..).unwrap_or_default();
    legal && (!url.is_special() || after_scheme.strip_prefix("//").is_some_and(|rest| !rest.starts_with('/')))
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
