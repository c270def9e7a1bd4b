//! Replacing the beginning of a URL, as when a site moves.

use crate::Destination;
use crate::destination::DestinationError;

pub struct Replacement {
    old: Prefix,
    new: Prefix,
}

/// The beginning of a URL. Without a scheme it stands for both `http` and `https`.
pub struct Prefix {
    /// With its `://`, in lower case.
    scheme: Option<String>,
    /// In lower case.
    host: String,
    /// Empty for a whole site, even if that was written with a final slash.
    rest: String,
}

impl Prefix {
    pub fn parse(text: &str, extra_schemes: &[String]) -> Result<Self, DestinationError> {
        let url = Destination::parse(text, extra_schemes)?;
        let (scheme, host, rest) =
            split(url.as_str()).ok_or_else(|| DestinationError::Malformed("it has no host".into()))?;
        let has_scheme = text.trim().to_ascii_lowercase().starts_with(&scheme.to_ascii_lowercase());
        Ok(Self {
            scheme: has_scheme.then(|| scheme.to_ascii_lowercase()),
            host: host.to_ascii_lowercase(),
            rest: if rest == "/" { String::new() } else { rest.into() },
        })
    }

    /// The scheme of `url`, and what follows this prefix in it. A host is matched whole.
    fn strip<'a>(&self, url: &'a str) -> Option<(&'a str, &'a str)> {
        let (scheme, host, rest) = split(url)?;
        let schemes = self.scheme.as_deref().map_or(["http://", "https://"], |own| [own; 2]);
        let fits = schemes.iter().any(|own| own.eq_ignore_ascii_case(scheme))
            && self.host.eq_ignore_ascii_case(host);
        Some((scheme, rest.strip_prefix(&self.rest).filter(|_| fits)?))
    }
}

impl Replacement {
    pub fn new(old: Prefix, new: Prefix) -> Self {
        Self { old, new }
    }

    /// `None` if `url` does not begin with the old prefix, or has been moved already.
    pub fn apply(&self, url: &str) -> Option<String> {
        let (Self { old, new }, (scheme, tail)) = (self, self.old.strip(url)?);
        // With `/docs` to `/docs/v2`, a second run would otherwise make it `/docs/v2/v2`.
        let is_below =
            |tail: &str| new.rest.ends_with('/') || tail.is_empty() || tail.starts_with(['/', '?', '#']);
        if new.rest.len() > old.rest.len() && new.strip(url).is_some_and(|(_, tail)| is_below(tail)) {
            return None;
        }
        // One slash parts the two, whichever of them was written with it.
        let was_parted = new.rest.is_empty() || (old.rest.ends_with('/') && !new.rest.contains(['?', '#']));
        let needs_slash = was_parted && !tail.is_empty() && !tail.starts_with(['/', '?', '#']);
        let head =
            if needs_slash || tail.starts_with('/') { new.rest.trim_end_matches('/') } else { &new.rest };
        let moved = [
            new.scheme.as_deref().unwrap_or(scheme),
            &new.host,
            head,
            if needs_slash { "/" } else { "" },
            tail,
        ];
        Some(moved.concat()).filter(|moved| moved != url)
    }
}

/// The scheme with its `://`, the host with its port, and the rest.
fn split(url: &str) -> Option<(&str, &str, &str)> {
    let (scheme, rest) = url.split_at(url.find(':').filter(|&at| url[at..].starts_with("://"))? + 3);
    let (host, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    Some((scheme, host, rest))
}
