//! The names that people give to tags, rules, keys, lists and hosts.

use std::net::Ipv4Addr;

use firn_core::domain::{HostName, HostNameError};

use crate::error::Invalid;

const MAX_NAME_CHARS: usize = 100;

/// Trimmed.
pub(crate) fn name(field: &str, text: &str) -> Result<String, Invalid> {
    let text = text.trim();
    if text.is_empty() || text.chars().count() > MAX_NAME_CHARS {
        Err(Invalid::new(field, format!("a name holds from 1 to {MAX_NAME_CHARS} characters")))
    } else if text.contains(char::is_control) {
        Err(Invalid::new(field, "a name cannot hold a line break or another control character"))
    } else {
        Ok(text.into())
    }
}

/// A host as it was typed, which must mean what it seems to. A URL's parser would read `123` as `0.0.0.123`.
pub(crate) fn host(field: &str, text: &str) -> Result<HostName, Invalid> {
    let host: HostName = text.parse().map_err(|error| Invalid::new(field, error))?;
    if host.as_str().parse::<Ipv4Addr>().is_ok() && !text.contains(host.as_str()) {
        return Err(Invalid::new(field, HostNameError));
    }
    Ok(host)
}

/// A domain's short URLs are `https` with no port.
pub(crate) fn domain(field: &str, text: &str) -> Result<HostName, Invalid> {
    let port =
        text.trim().trim_end_matches('/').rsplit_once(':').and_then(|(_, port)| port.parse::<u16>().ok());
    if port.is_some_and(|port| port != 443 && port != 80) {
        return Err(Invalid::new(
            field,
            "a domain cannot have a port; only the default one can, by --public-url",
        ));
    }
    host(field, text)
}
