//! Which addresses may be called.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::{Arc, LazyLock};

use ipnet::IpNet;

/// IANA's blocks for special purposes, and multicast. Outside `2000::/3` no IPv6 address is public.
#[rustfmt::skip]
const NOT_PUBLIC: [&str; 19] = [
    "0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24",
    "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24",
    "224.0.0.0/3", "2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
    // Azure serves its machines' own agent here.
    "168.63.129.16/32",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{0} is not a public address; an operator can admit it with --outbound-allow")]
pub struct NotPublic(pub IpAddr);

#[derive(Clone)]
pub(crate) struct Guard(pub Arc<[IpNet]>);

impl Guard {
    pub fn check(&self, address: IpAddr) -> Result<(), NotPublic> {
        let reached = reached_by(address);
        let is_allowed = is_public(reached) || self.0.iter().any(|allowed| allowed.contains(&reached));
        is_allowed.then_some(()).ok_or(NotPublic(reached))
    }
}

/// A mapped address, and one that NAT64 translates, lead to the IPv4 address inside them.
fn reached_by(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(address) if address.segments().starts_with(&[0x64, 0xff9b, 0, 0, 0, 0]) => {
            Ipv4Addr::from_bits(address.to_bits() as u32).into()
        }
        address => address.to_canonical(),
    }
}

fn is_public(address: IpAddr) -> bool {
    static BLOCKS: LazyLock<[IpNet; NOT_PUBLIC.len()]> =
        LazyLock::new(|| NOT_PUBLIC.map(|block| block.parse().expect("each block is a CIDR")));
    let is_unicast = !matches!(address, IpAddr::V6(address) if address.segments()[0] >> 13 != 1);
    is_unicast && !BLOCKS.iter().any(|block| block.contains(&address))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_and_admitted_addresses_pass() {
        let guard = Guard(["10.1.0.0/16".parse().unwrap()].into());
        let passes = |address: &str| guard.check(address.parse().unwrap()).is_ok();
        let open = "8.8.8.8 172.32.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808 10.1.2.3 ::ffff:10.1.2.3";
        let closed = "0.0.0.0 127.0.0.1 10.2.0.1 172.31.255.255 192.168.1.1 169.254.169.254 100.100.100.200 224.0.0.1 \
            255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 64:ff9b::a9fe:a9fe 2002:7f00:1:: fd00:ec2::254 fe80::1 ff02::1";
        assert_eq!(open.split(' ').find(|address| !passes(address)), None);
        assert_eq!(closed.split(' ').find(|address| passes(address)), None);
    }
}
