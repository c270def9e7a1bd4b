//! `etcd://[user:password@]host:2379[,host…][/prefix][?options]`.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use url::Url;

const SHAPE: &str = "expected etcd://[user:password@]host:2379[,host…][/prefix]";

/// Its `Display` leaves the password out.
#[derive(Clone)]
pub struct EtcdUrl {
    /// Each with its port.
    pub(super) hosts: Vec<String>,
    /// With no slash at either end.
    pub(super) prefix: String,
    pub(super) login: Option<(String, String)>,
    pub(super) tls: bool,
    /// A PEM file of certificates to trust instead of the system's.
    pub(super) ca: Option<PathBuf>,
    /// A PEM file with the client's certificate and its key.
    pub(super) identity: Option<PathBuf>,
}

impl FromStr for EtcdUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let decode = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let rest = text.trim().strip_prefix("etcd://").ok_or(SHAPE)?;
        let (login, rest) = rest.rsplit_once('@').map_or((None, rest), |(login, rest)| (Some(login), rest));
        let login = login.map(|login| login.split_once(':').ok_or(SHAPE)).transpose()?;
        let (rest, options) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, prefix) = rest.split_once('/').unwrap_or((rest, ""));
        let mut url = Self {
            hosts: hosts.split(',').map(with_port).collect::<Option<_>>().ok_or(SHAPE)?,
            prefix: Some(prefix.trim_matches('/'))
                .filter(|prefix| !prefix.is_empty())
                .unwrap_or("firn")
                .into(),
            login: login.map(|(user, password)| (decode(user), decode(password))),
            tls: false,
            ca: None,
            identity: None,
        };
        for (name, value) in form_urlencoded::parse(options.as_bytes()) {
            match &*name {
                "tls" => url.tls = value.parse().map_err(|_| "the option tls is true or false")?,
                "ca" => url.ca = Some(value.into_owned().into()),
                "identity" => url.identity = Some(value.into_owned().into()),
                other => return Err(format!("{other:?} is not an option; there are tls, ca and identity")),
            }
        }
        url.tls |= url.ca.is_some() || url.identity.is_some();
        Ok(url)
    }
}

fn with_port(host: &str) -> Option<String> {
    let url = Url::parse(&format!("etcd://{host}")).ok()?;
    Some(format!("{}:{}", url.host_str()?, url.port().unwrap_or(2379)))
}

impl fmt::Display for EtcdUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "etcd://{}/{}", self.hosts.join(","), self.prefix)
    }
}
