//! Who is really calling. Forwarding headers count only when a configured proxy sent them.

use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use actix_web::dev::RequestHead;
use actix_web::http::header::{HeaderMap, X_FORWARDED_FOR};
use ipnet::IpNet;

#[derive(Debug, Clone, Default)]
pub struct Proxies(Networks);

/// Written as addresses and CIDRs, with commas between.
#[derive(Debug, Clone, Default)]
pub struct Networks(Vec<IpNet>);

impl Networks {
    #[inline]
    pub fn contains(&self, address: IpAddr) -> bool {
        self.0.iter().any(|network| network.contains(&address.to_canonical()))
    }
}

impl Proxies {
    pub fn trusts(&self, address: IpAddr) -> bool {
        self.0.contains(address)
    }

    pub fn client(&self, request: &RequestHead) -> Option<IpAddr> {
        self.client_behind(request.peer_addr?.ip(), request.headers())
    }

    /// The nearest hop that is not a trusted proxy. Hops further left are the client's own claim. `None` if a proxy
    /// passed on something that is not an address.
    pub fn client_behind(&self, peer: IpAddr, headers: &HeaderMap) -> Option<IpAddr> {
        let mut client = peer;
        if self.trusts(peer) {
            let lines = headers.get_all(X_FORWARDED_FOR).as_slice().iter().rev();
            for hop in lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b',')) {
                let hop = str::from_utf8(hop).ok()?.trim_ascii();
                client =
                    hop.parse().or_else(|_| hop.parse().map(|with_port: SocketAddr| with_port.ip())).ok()?;
                if !self.trusts(client) {
                    break;
                }
            }
        }
        Some(client.to_canonical())
    }
}

impl FromStr for Proxies {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse().map(Self)
    }
}

impl FromStr for Networks {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let network = |part: &str| {
            let parsed = part.parse().or_else(|_| part.parse::<IpAddr>().map(IpNet::from));
            parsed.map_err(|_| format!("{part:?} is not an address or a CIDR such as 10.0.0.0/8"))
        };
        text.split([',', ' '])
            .filter(|part| !part.is_empty())
            .map(network)
            .collect::<Result<_, _>>()
            .map(Self)
    }
}
