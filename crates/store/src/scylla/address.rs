//! `scylla://[user:password@]host:9042[,host…]/keyspace[?options]`.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use percent_encoding::percent_decode_str;

/// Its `Display` leaves the password out.
#[derive(Clone)]
pub struct StoreUrl {
    pub(super) hosts: Vec<String>,
    pub(super) keyspace: String,
    pub(super) login: Option<(String, String)>,
    pub(super) datacenter: Option<String>,
    pub(super) tls: bool,
    /// A PEM file of certificates to trust instead of the system's.
    pub(super) ca: Option<PathBuf>,
    /// A PEM file with the client's certificate and its key.
    pub(super) identity: Option<PathBuf>,
}

impl FromStr for StoreUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const SHAPE: &str = "expected scylla://[user:password@]host:9042[,host…]/keyspace";
        let decode = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let rest = text.trim().strip_prefix("scylla://").ok_or(SHAPE)?;
        let (login, rest) = match rest.rsplit_once('@') {
            Some((login, rest)) => (Some(login.split_once(':').ok_or(SHAPE)?), rest),
            None => (None, rest),
        };
        let (rest, options) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, keyspace) = rest.split_once('/').ok_or(SHAPE)?;
        if hosts.split(',').any(str::is_empty) {
            return Err(SHAPE.into());
        }
        let is_name = keyspace.starts_with(|c: char| c.is_ascii_alphabetic())
            && keyspace.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_name || keyspace.len() > 48 {
            return Err("a keyspace is a letter and then at most 47 letters, digits and underscores".into());
        }
        let mut url = Self {
            hosts: hosts.split(',').map(str::to_owned).collect(),
            keyspace: keyspace.to_ascii_lowercase(),
            login: login.map(|(user, password)| (decode(user), decode(password))),
            datacenter: None,
            tls: false,
            ca: None,
            identity: None,
        };
        for (name, value) in form_urlencoded::parse(options.as_bytes()) {
            match &*name {
                "tls" => url.tls = value.parse().map_err(|_| "the option tls is true or false")?,
                "ca" => url.ca = Some(value.into_owned().into()),
                "identity" => url.identity = Some(value.into_owned().into()),
                "datacenter" => url.datacenter = Some(value.into_owned()),
                other => {
                    return Err(format!(
                        "{other:?} is not an option; there are tls, ca and datacenter, and identity for a client certificate"
                    ));
                }
            }
        }
        url.tls |= url.ca.is_some() || url.identity.is_some();
        Ok(url)
    }
}

impl fmt::Display for StoreUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "scylla://{}/{}", self.hosts.join(","), self.keyspace)
    }
}
