//! The domains that links live on. The default one is a marker, so changing the public URL orphans nothing.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Destination, UnixMillis, Workspace};

const DEFAULT_MARKER: &str = "@";

/// The default domain, or a host name in lower case and Punycode.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Domain {
    #[default]
    Default,
    Named(HostName),
}

impl Domain {
    /// Never empty, so it can be a partition key.
    pub fn as_stored(&self) -> &str {
        match self {
            Self::Default => DEFAULT_MARKER,
            Self::Named(name) => name.as_str(),
        }
    }

    /// Trusts the text, which Firn wrote. The empty string is the default domain too.
    pub fn from_stored(text: &str) -> Self {
        match text {
            DEFAULT_MARKER | "" => Self::Default,
            name => Self::Named(HostName(name.into())),
        }
    }
}

impl From<String> for Domain {
    fn from(stored: String) -> Self {
        Self::from_stored(&stored)
    }
}

impl From<Domain> for String {
    fn from(domain: Domain) -> Self {
        domain.as_stored().into()
    }
}

/// A host in lower case and Punycode, with no port and no final dot.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String, examples("go.example.com"))]
pub struct HostName(Box<str>);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected a host name such as go.example.com")]
pub struct HostNameError;

impl HostName {
    /// Trusts the text, which Firn wrote.
    pub fn from_stored(text: &str) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A host as people write it: `bücher.example` for `xn--bcher-kva.example`.
pub fn display_name(host: &str) -> String {
    if host.contains("xn--") && !host.contains(':') {
        url::quirks::domain_to_unicode(host)
    } else {
        host.into()
    }
}

/// The product that shares this host among its users, who cannot take it along. No visit to it ever reaches Firn.
pub fn shared_by(host: &str) -> Option<&'static str> {
    const SHARED: [(&str, &str); 8] = [
        ("bit.ly", "Bitly"),
        ("j.mp", "Bitly"),
        ("dub.sh", "Dub"),
        ("kutt.it", "Kutt"),
        ("rebrand.ly", "Rebrandly"),
        ("rb.gy", "Rebrandly"),
        ("short.gy", "Short.io"),
        ("tinyurl.com", "TinyURL"),
    ];
    SHARED.into_iter().find(|(shared, _)| shared.eq_ignore_ascii_case(host)).map(|(_, product)| product)
}

impl FromStr for HostName {
    type Err = HostNameError;

    /// Forgives the scheme, port and final slash that come with a pasted address.
    fn from_str(text: &str) -> Result<Self, HostNameError> {
        let text = text.trim();
        let rest = text.split_once("://").map_or(text, |(_, rest)| rest).trim_end_matches('/');
        if rest.len() > 1000 || rest.contains(['/', '\\', '?', '#', '@']) {
            return Err(HostNameError);
        }
        let url = url::Url::parse(&format!("http://{rest}")).map_err(|_| HostNameError)?;
        let host = url.host_str().ok_or(HostNameError)?.trim_end_matches('.');
        let is_label = |label: &str| {
            (1..=63).contains(&label.len())
                && label.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
        };
        let valid = host.len() <= 253 && (host.starts_with('[') || host.split('.').all(is_label));
        valid.then(|| Self(host.into())).ok_or(HostNameError)
    }
}

impl TryFrom<String> for HostName {
    type Error = HostNameError;
    fn try_from(text: String) -> Result<Self, HostNameError> {
        text.parse()
    }
}

impl std::borrow::Borrow<str> for HostName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for HostName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A registered domain and what it answers when no link does.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct DomainRecord {
    pub domain: Domain,
    pub created_at: UnixMillis,
    /// Where `/` leads.
    pub root_url: Option<Destination>,
    /// Where unknown codes lead.
    pub not_found_url: Option<Destination>,
    /// Appends the unknown path and its query to `not_found_url`, for an old shortener to answer.
    pub forward_not_found: bool,
    /// A removed domain answers 410, so that its printed codes never reach the default domain's links.
    pub removed: bool,
}

/// A domain's record, and whose the domain is.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OwnedDomain {
    #[serde(flatten)]
    pub record: DomainRecord,
    /// Without it, as the first release stored them, see [`Ownership::at_first`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ownership: Option<Ownership>,
    #[serde(flatten)]
    pub identity: Identity,
}

/// How a domain presents itself to visitors and to apps.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Identity {
    /// Visitors' pages show it in place of the host.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brand_name: Option<String>,
    /// The name of an [`Image`](crate::image::Image).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub logo: Option<String>,
    /// JSON, as it is served.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub apple_app_site_association: Option<String>,
    /// JSON, as it is served.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asset_links: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ownership {
    /// `None` is shared by all.
    pub workspace: Option<Workspace>,
    /// Other workspaces may still have links and clicks on it.
    pub changed_hands: bool,
}

impl OwnedDomain {
    pub fn ownership(&self) -> Ownership {
        self.ownership.clone().unwrap_or_else(|| Ownership::at_first(&self.record.domain))
    }
}

impl Ownership {
    /// The default domain is shared, and any other belongs to the default workspace.
    pub fn at_first(domain: &Domain) -> Self {
        Self::of((*domain != Domain::Default).then_some(Workspace::DEFAULT))
    }

    pub fn of(workspace: Option<Workspace>) -> Self {
        Self { workspace, changed_hands: false }
    }

    /// Whether `workspace` may make links on the domain.
    pub fn is_open_to(&self, workspace: &Workspace) -> bool {
        self.workspace.as_ref().is_none_or(|owner| owner == workspace)
    }
}

/// A destination host that no link may lead to. Its subdomains are blocked with it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct BlockedHost {
    pub name: HostName,
    pub created_at: UnixMillis,
}
