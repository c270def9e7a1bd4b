//! Block lists: many blocked hosts that are loaded from one file, and replaced or removed together.
//!
//! A list is stored in parts, and a host's hash picks its part. So while a list is being replaced part by part, a host
//! that is in both versions stays blocked.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use crate::UnixMillis;
use crate::domain::HostName;

pub const PARTS: u8 = 64;
const MAX_LINE_BYTES: usize = 4096;

/// Its serde form is stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BlockListPart {
    pub list: String,
    pub number: u8,
    pub loaded_at: UnixMillis,
    /// With a space between them.
    hosts: String,
}

impl BlockListPart {
    /// Every part of a list, the empty ones too.
    pub fn split(list: &str, mut hosts: Vec<HostName>, loaded_at: UnixMillis) -> Vec<Self> {
        hosts.sort_unstable();
        hosts.dedup();
        let mut parts = vec![Vec::new(); PARTS.into()];
        hosts.iter().for_each(|host| parts[usize::from(part_of(host.as_str()))].push(host.as_str()));
        let part = |(number, hosts): (u8, Vec<&str>)| Self {
            list: list.into(),
            number,
            loaded_at,
            hosts: hosts.join(" "),
        };
        (0..).zip(parts).map(part).collect()
    }

    /// What a part is stored under.
    pub fn name_of(list: &str, number: u8) -> String {
        format!("{list}/{number:02}")
    }

    pub fn hosts(&self) -> impl Iterator<Item = &str> {
        self.hosts.split_ascii_whitespace()
    }

    pub fn text_bytes(&self) -> usize {
        self.hosts.len()
    }
}

/// It decides where a host is stored, so it can never change.
pub fn part_of(host: &str) -> u8 {
    siphasher::sip::SipHasher13::new().hash(host.as_bytes()) as u8 % PARTS
}

/// The hosts on one line of a plain list, a hosts file or an ad blocker's list. A comment has none. `None` is a line
/// that does not block a whole host, such as a page's URL, or that would block a whole top-level domain.
pub fn hosts_on(line: &str) -> Option<Vec<HostName>> {
    if line.len() > MAX_LINE_BYTES {
        return None;
    }
    let mut words = line.split_whitespace().take_while(|word| !word.starts_with(['#', '!']));
    let Some(first) = words.next().filter(|word| !word.starts_with("[Adblock")) else {
        return Some(Vec::new());
    };
    let host = |word: &str| {
        let cell = word.split([',', ';']).next()?.trim_matches('"');
        let name = cell.strip_prefix("||").and_then(|rule| rule.strip_suffix('^')).unwrap_or(cell);
        name.trim_start_matches(['*', '.']).parse().ok().filter(|host: &HostName| host.as_str().contains('.'))
    };
    let mut names = words.peekable();
    let address = first.split('%').next()?.parse::<IpAddr>().ok();
    if address.is_none() || names.peek().is_none() {
        // `a.example,b.example##.ad` hides an element of a page.
        return host(first).filter(|_| !first.contains('#')).map(|host| vec![host]);
    }
    // A hosts file begins with the machine's own names.
    let is_own = |name: &&str| !name.contains('.') || ["localhost.localdomain", "0.0.0.0"].contains(name);
    names.filter(|name| !is_own(name)).map(host).collect()
}
