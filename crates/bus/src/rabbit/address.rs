//! `amqp[s]://user:password@host:5672[/vhost][?options]`.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use lapin::types::ShortString;
use lapin::uri::AMQPUri;

/// A silent connection is given up after about two of these.
const HEARTBEAT_SECONDS: u16 = 10;
const CONNECT_MILLIS: u64 = 5000;

/// Its `Display` leaves the password out.
#[derive(Clone)]
pub struct BrokerUrl {
    pub(super) uri: AMQPUri,
    /// Starts every name on the broker, so that several installations can share a virtual host.
    prefix: String,
    /// A PEM file of certificates to trust beside the system's.
    pub(super) ca: Option<PathBuf>,
}

impl BrokerUrl {
    pub(super) fn clicks(&self) -> ShortString {
        format!("{}.clicks", self.prefix).into()
    }

    pub(super) fn dead_letters(&self) -> ShortString {
        format!("{}.clicks.dead", self.prefix).into()
    }

    pub(super) fn changes(&self) -> ShortString {
        format!("{}.changes", self.prefix).into()
    }
}

impl FromStr for BrokerUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const SHAPE: &str = "expected amqp://user:password@host:5672 or amqps://…, with any of @ / ? # in the \
                             password percent-encoded";
        let (address, options) = text.split_once('?').unwrap_or((text, ""));
        let mut uri: AMQPUri = address.parse().map_err(|_| SHAPE)?;
        // By the standard a final slash names the empty virtual host, which nobody means.
        if uri.vhost.is_empty() {
            uri.vhost = "/".into();
        }
        uri.query.heartbeat = Some(HEARTBEAT_SECONDS);
        uri.query.connection_timeout = Some(CONNECT_MILLIS);
        let mut url = Self { uri, prefix: "firn".into(), ca: None };
        for (name, value) in url::form_urlencoded::parse(options.as_bytes()) {
            match &*name {
                "prefix" => url.prefix = value.into_owned(),
                "ca" if text.starts_with("amqps:") => url.ca = Some(value.into_owned().into()),
                "ca" => return Err("the option ca needs amqps://".into()),
                "heartbeat" => {
                    url.uri.query.heartbeat =
                        Some(value.parse().map_err(|_| "the option heartbeat is in seconds")?)
                }
                _ => return Err("the only options are prefix, ca and heartbeat".into()),
            }
        }
        let is_name = url.prefix.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        if !is_name || !(1..=100).contains(&url.prefix.len()) {
            return Err("a prefix is 1 to 100 letters, digits, dots, hyphens and underscores".into());
        }
        Ok(url)
    }
}

impl fmt::Display for BrokerUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}:{}", self.uri.scheme, self.uri.authority.host, self.uri.authority.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_final_slash_means_the_default_virtual_host() {
        let vhost = |text: &str| text.parse::<BrokerUrl>().unwrap().uri.vhost;
        assert_eq!([vhost("amqp://mq"), vhost("amqp://mq/"), vhost("amqp://mq/%2f")], ["/"; 3]);
        assert_eq!(vhost("amqp://mq/links?prefix=a"), "links");
    }

    #[test]
    fn neither_the_address_nor_a_refusal_shows_the_password() {
        let url: BrokerUrl = "amqps://firn:hunter%402@mq".parse().unwrap();
        assert_eq!(
            (&*url.to_string(), &*url.uri.authority.userinfo.password),
            ("amqps://mq:5671", "hunter@2")
        );
        for bad in ["http://a:hunter2@mq", "amqp://a:1?hunter2@mq", "amqp://a:hunter2@mq?prefix=a b"] {
            assert!(!bad.parse::<BrokerUrl>().err().unwrap().contains("hunter2"));
        }
    }
}
