//! What a request says about its visitor. What few visits need is not worked out until it is asked for.

use std::net::IpAddr;

use actix_web::dev::RequestHead;
use actix_web::http::Method;
use actix_web::http::header::{ACCEPT_LANGUAGE, AsHeaderName, HeaderName, REFERER, USER_AGENT};
use firn_access::attempts::network_of;
use firn_core::agent::{self, Agent};
use firn_core::visit::{Visitor, first_language, query};
use firn_core::{Domain, UnixMillis};

use crate::Shared;
use crate::journal::Click;

const MAX_AGENT_BYTES: usize = 512;
/// How browsers have marked a request that no person has made yet.
static PURPOSES: [HeaderName; 4] = [
    HeaderName::from_static("sec-purpose"),
    HeaderName::from_static("purpose"),
    HeaderName::from_static("x-purpose"),
    HeaderName::from_static("x-moz"),
];

#[derive(Clone, Copy)]
pub struct Visit<'a> {
    request: &'a RequestHead,
    pub domain: &'a Domain,
    pub now: UnixMillis,
    pub address: Option<IpAddr>,
    /// An installed app has opened the link, and asks where it leads.
    pub is_by_app: bool,
    shared: &'a Shared,
    user_agent: &'a [u8],
    referrer: &'a [u8],
}

impl<'a> Visit<'a> {
    pub(crate) fn new(request: &'a RequestHead, domain: &'a Domain, shared: &'a Shared) -> Self {
        let header = |name| request.headers().get(name).map_or(&b""[..], |value| value.as_bytes());
        let user_agent = header(USER_AGENT);
        Self {
            user_agent: &user_agent[..user_agent.len().min(MAX_AGENT_BYTES)],
            referrer: header(REFERER),
            request,
            domain,
            now: UnixMillis::now(),
            address: shared.context.settings.trusted_proxies.client(request),
            is_by_app: false,
            shared,
        }
    }

    /// The visit as it was before a page came between: that page is not where the visitor came from.
    pub fn arriving_from(self, referrer: &'a [u8]) -> Self {
        Self { referrer, ..self }
    }

    /// A person has tapped the link, whatever the app calls itself.
    pub fn by_app(self, buffer: &'a mut Vec<u8>) -> Self {
        Self { is_by_app: true, ..self.confirmed(buffer) }
    }

    pub fn referrer(&self) -> &'a [u8] {
        self.referrer
    }

    /// For a visitor who has pressed a button. Rules, limits and statistics then all take them for a person.
    pub fn confirmed(self, buffer: &'a mut Vec<u8>) -> Self {
        if !self.agent().bot {
            return self;
        }
        *buffer = [&[agent::CONFIRMED as u8], self.user_agent].concat();
        Self { user_agent: buffer, ..self }
    }

    pub fn path(&self) -> &'a str {
        path_of(self.request)
    }

    pub fn query(&self) -> &'a str {
        self.request.uri.query().unwrap_or_default()
    }

    pub fn method(&self) -> &'a Method {
        &self.request.method
    }

    pub fn only_reads(&self) -> bool {
        matches!(*self.method(), Method::GET | Method::HEAD)
    }

    /// HEAD, and the OPTIONS that a browser sends ahead of a script's request, are nobody's visit.
    pub fn counts(&self) -> bool {
        !matches!(*self.method(), Method::HEAD | Method::OPTIONS)
    }

    /// Whether it may use up a click.
    pub fn is_by_person(&self) -> bool {
        self.counts() && !self.is_marked_as_bot() && !self.agent().bot
    }

    /// Whether a chat or a social network is drawing the link's card.
    pub fn is_by_previewer(&self) -> bool {
        self.only_reads() && agent::is_previewer(&String::from_utf8_lossy(self.user_agent))
    }

    /// The `Accept-Language` header.
    pub fn languages(&self) -> &'a str {
        str::from_utf8(self.header(ACCEPT_LANGUAGE)).unwrap_or_default()
    }

    /// For rules, with the name of their browser.
    pub fn visitor(&self) -> (Visitor<'a>, Option<&'a str>) {
        let (Agent { os, device, browser, .. }, address, places) =
            (self.agent(), self.address, &self.shared.places);
        let named = firn_core::country::code(self.country());
        // The rest of an IPv6 address changes by the day.
        let network = address.map(|address| network_of(address).to_string()).unwrap_or_default();
        let visitor = Visitor {
            os,
            device,
            language: first_language(self.languages()),
            country: named.map(Into::into).or_else(|| Some(places.locate(address?).country?.to_string())),
            query: self.query(),
            identity: [network.as_bytes(), self.user_agent].concat(),
        };
        (visitor, browser)
    }

    /// All of a click that does not depend on the link.
    pub fn click(&self) -> Click<'a> {
        Click {
            at: self.now,
            domain: match self.domain {
                Domain::Default => "",
                Domain::Named(name) => name.as_str(),
            },
            address: self.address,
            user_agent: self.user_agent,
            referrer: self.referrer,
            country: self.country(),
            scanned: query::is_scan(self.query()),
            prefetch: self.is_marked_as_bot(),
            ..Click::default()
        }
    }

    fn agent(&self) -> Agent {
        agent::classify(&String::from_utf8_lossy(self.user_agent))
    }

    /// Whatever its user agent says.
    fn is_marked_as_bot(&self) -> bool {
        let networks = self.shared.visitors.bot_networks.as_ref();
        self.is_prefetch()
            || networks.zip(self.address).is_some_and(|(networks, address)| networks.contains(address))
    }

    fn is_prefetch(&self) -> bool {
        let is_ahead =
            |purpose: &[u8]| purpose.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(b"pre"));
        // The values are prefetch, prerender and preview.
        PURPOSES.iter().any(|name| is_ahead(self.header(name)))
    }

    fn country(&self) -> &'a [u8] {
        let settings = &self.shared.context.settings;
        let from_proxy =
            || self.request.peer_addr.is_some_and(|peer| settings.trusted_proxies.trusts(peer.ip()));
        match &settings.geo.country_header {
            Some(name) if from_proxy() => self.header(name),
            _ => b"",
        }
    }

    fn header(&self, name: impl AsHeaderName) -> &'a [u8] {
        self.request.headers().get(name).map_or(b"", |value| value.as_bytes())
    }
}

/// As it was sent, without its leading slash.
pub fn path_of(request: &RequestHead) -> &str {
    let path = request.uri.path();
    path.strip_prefix('/').unwrap_or(path)
}
