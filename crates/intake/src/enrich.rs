//! Turns what a request said into what statistics keep. Nothing here can fail: junk is cut, or has no value.

use std::net::IpAddr;
use std::sync::Arc;

use firn_core::agent::{self, Agent};
use firn_core::stats::{Block, Click, Dimension};
use firn_core::{Domain, Id, UnixMillis};
use firn_proto::clicks as proto;
use firn_runtime::geo::Places;
use siphasher::sip::SipHasher13;

use super::headers;
use super::salts::LiveSalts;
use super::window::Window;

const MAX_AGENT_BYTES: usize = 512;
const MAX_AGENTS: usize = 4096;

pub(super) struct Enricher {
    pub window: Window,
    pub salts: LiveSalts,
    pub places: Arc<Places>,
}

/// Remembers what each agent is, and its digest. A flood of new ones empties it, and only costs time.
#[derive(Default)]
pub(super) struct Agents(foldhash::HashMap<Box<[u8]>, (Agent, u64)>);

impl Agents {
    fn read(&mut self, header: &[u8]) -> (Agent, u64) {
        let header = &header[..header.len().min(MAX_AGENT_BYTES)];
        if let Some(known) = self.0.get(header) {
            return *known;
        }
        if self.0.len() == MAX_AGENTS {
            self.0.clear();
        }
        let read = (agent::classify(&String::from_utf8_lossy(header)), SipHasher13::new().hash(header));
        *self.0.entry(header.into()).or_insert(read)
    }
}

impl Enricher {
    /// A row for every click, in order. `None` if all of them are older than what is kept.
    pub fn block(&self, clicks: &[proto::Click], agents: &mut Agents) -> Option<Block> {
        if clicks
            .iter()
            .map(|click| UnixMillis(click.at))
            .max()
            .is_some_and(|newest| self.window.has_expired(newest))
        {
            return None;
        }
        let (mut block, mut domain) = (Block::default(), (&b""[..], Domain::Default));
        block.rows.reserve(clicks.len());
        for click in clicks {
            // Not as slices: comparing two empty ones is very slow in glibc, and the default domain is empty.
            if !domain.0.iter().eq(&click.domain) {
                domain = (&click.domain, Domain::from_stored(&String::from_utf8_lossy(&click.domain)));
            }
            let at = self.window.place(UnixMillis(click.at));
            if click.link_id == 0 {
                block.push_miss(at, &domain.1, &headers::text(&click.missed_code));
            } else {
                self.push(&mut block, click, at, &domain.1, agents.read(&click.user_agent));
            }
        }
        Some(block)
    }

    fn push(
        &self,
        block: &mut Block,
        click: &proto::Click,
        at: UnixMillis,
        domain: &Domain,
        (agent, digest): (Agent, u64),
    ) {
        let address = headers::address(&click.address);
        let place = address.map(|address| self.places.locate(address)).unwrap_or_default();
        let (located, named) = (place.country.as_deref(), firn_core::country::code(&click.country));
        let country = named.or(located);
        // A city goes with the country that it lies in.
        let city = place.city.as_deref().filter(|_| country == located);
        let [utm_source, utm_medium, utm_campaign] = headers::utm(&click.utm).map(Option::unwrap_or_default);
        block.push(&Click {
            at,
            link: Id::from_bits(click.link_id),
            domain,
            bot: agent.bot || click.prefetch,
            visitor: self.salts.of(at).map(|salt| visitor(&salt, address, digest)),
            values: [
                country.unwrap_or_default(),
                city.unwrap_or_default(),
                &Dimension::Referrer.literal(&headers::referrer(&click.referrer, address)),
                agent.browser.unwrap_or_default(),
                agent.os.map_or("", |os| os.as_str()),
                agent.device.map_or("", |device| device.as_str()),
                if click.scanned { "qr" } else { "" },
                &Dimension::UtmSource.literal(&utm_source),
                &Dimension::UtmMedium.literal(&utm_medium),
                &Dimension::UtmCampaign.literal(&utm_campaign),
                &Dimension::Variant.literal(&headers::text(&click.variant)),
            ],
        });
    }
}

fn visitor(salt: &[u8; 16], address: Option<IpAddr>, agent_digest: u64) -> u64 {
    let mut message = [0; 24];
    message[..8].copy_from_slice(&agent_digest.to_le_bytes());
    message[8..].copy_from_slice(&match address {
        Some(IpAddr::V4(address)) => address.to_ipv6_mapped().octets(),
        Some(IpAddr::V6(address)) => address.octets(),
        None => [0; 16],
    });
    SipHasher13::new_with_key(salt).hash(&message)
}
