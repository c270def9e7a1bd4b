//! `amqp[s]://user:password@host:5672[,host…][/vhost][?options]`.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use lapin::types::ShortString;
use lapin::uri::AMQPUri;

/// A silent connection is given up after about two of these.
const HEARTBEAT_SECONDS: u16 = 10;
const CONNECT_MILLIS: u64 = 5000;

/// Its `Display` leaves the password out.
#[derive(Clone)]
pub struct BrokerUrl {
    /// The nodes of one broker. There is at least one.
    nodes: Vec<AMQPUri>,
    /// Moves on with each connection that is tried. It begins at random, so processes spread over the nodes.
    turn: Arc<AtomicUsize>,
    /// Starts every name on the broker, so that several installations can share a virtual host.
    prefix: String,
    /// A PEM file of certificates to trust beside the system's.
    pub(super) ca: Option<PathBuf>,
}

impl BrokerUrl {
    /// Each node once, from the one after the last that was tried.
    pub(super) fn nodes_in_turn(&self) -> impl Iterator<Item = &AMQPUri> + Send {
        let first = self.turn.load(Relaxed);
        (first..first + self.nodes.len()).map(|turn| {
            self.turn.store(turn + 1, Relaxed);
            &self.nodes[turn % self.nodes.len()]
        })
    }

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
        let (address, options) = text.trim().split_once('?').unwrap_or((text.trim(), ""));
        let hosts_at =
            address.rfind('@').map(|at| at + 1).or(address.find("://").map(|at| at + 3)).ok_or(SHAPE)?;
        let (before, rest) = address.split_at(hosts_at);
        let (hosts, vhost) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        if hosts.contains(',') && hosts.split(',').any(str::is_empty) {
            return Err(SHAPE.into());
        }
        let nodes = hosts.split(',').map(|host| format!("{before}{host}{vhost}").parse().map_err(|_| SHAPE));
        let (nodes, turn) =
            (nodes.collect::<Result<_, _>>()?, Arc::new(usize::from(rand::random::<u16>()).into()));
        let (mut url, mut heartbeat) =
            (Self { nodes, turn, prefix: "firn".into(), ca: None }, HEARTBEAT_SECONDS);
        for (name, value) in url::form_urlencoded::parse(options.as_bytes()) {
            match &*name {
                "prefix" => url.prefix = value.into_owned(),
                "ca" if address.starts_with("amqps:") => url.ca = Some(value.into_owned().into()),
                "ca" => return Err("the option ca needs amqps://".into()),
                "heartbeat" => heartbeat = value.parse().map_err(|_| "the option heartbeat is in seconds")?,
                _ => return Err("the only options are prefix, ca and heartbeat".into()),
            }
        }
        for node in &mut url.nodes {
            // By the standard a final slash names the empty virtual host, which nobody means.
            if node.vhost.is_empty() {
                node.vhost = "/".into();
            }
            node.query.heartbeat = Some(heartbeat);
            node.query.connection_timeout = Some(CONNECT_MILLIS);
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
        let hosts = self.nodes.iter().map(|node| format!("{}:{}", node.authority.host, node.authority.port));
        write!(f, "{}://{}", self.nodes[0].scheme, hosts.collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_final_slash_means_the_default_virtual_host() {
        let vhost = |text: &str| text.parse::<BrokerUrl>().unwrap().nodes[0].vhost.clone();
        assert_eq!([vhost("amqp://mq"), vhost("amqp://mq/"), vhost("amqp://mq/%2f")], ["/"; 3]);
        assert_eq!(vhost("amqp://mq/links?prefix=a"), "links");
    }

    #[test]
    fn several_hosts_share_the_login_and_the_virtual_host_and_are_tried_in_turn() {
        let url: BrokerUrl = "amqp://firn:a,b@one,two:5673,[::1]/links?heartbeat=3\n".parse().unwrap();
        assert_eq!(url.nodes.iter().map(|node| node.authority.port).collect::<Vec<_>>(), [5672, 5673, 5672]);
        for node in &url.nodes {
            assert_eq!(
                (&*node.authority.userinfo.password, &*node.vhost, node.query.heartbeat),
                ("a,b", "links", Some(3))
            );
        }
        let firsts = [(); 3].map(|()| url.nodes_in_turn().next().unwrap().authority.host.clone());
        assert_eq!(std::collections::HashSet::from(firsts).len(), 3);
        assert!("amqp://one,,two".parse::<BrokerUrl>().is_err());
    }

    #[test]
    fn neither_the_address_nor_a_refusal_shows_the_password() {
        let url: BrokerUrl = "amqps://firn:hunter%402@mq".parse().unwrap();
        assert_eq!(
            (&*url.to_string(), &*url.nodes[0].authority.userinfo.password),
            ("amqps://mq:5671", "hunter@2")
        );
        for bad in ["http://a:hunter2@mq", "amqp://a:1?hunter2@mq", "amqp://a:hunter2@mq?prefix=a b"] {
            assert!(!bad.parse::<BrokerUrl>().err().unwrap().contains("hunter2"));
        }
    }
}
