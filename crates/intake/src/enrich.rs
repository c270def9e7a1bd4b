//! Turns what a request said into what statistics keep. Nothing here can fail: junk is cut, or has no value.

use std::net::IpAddr;
use std::sync::Arc;

use firn_core::agent::{self, Agent};
use firn_core::stats::{Block, Dimension, InternedClick, TermId};
use firn_core::{Domain, Id, UnixMillis};
use firn_runtime::geo::Places;
use prost::DecodeError;
use siphasher::sip::SipHasher13;

use super::batch::{Click, ClickBatch};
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

/// Remembers what each agent is. A flood of new ones empties it, and only costs time.
#[derive(Default)]
pub(super) struct Agents {
    known: foldhash::HashMap<Box<[u8]>, KnownAgent>,
    /// How many blocks it has served.
    blocks: u64,
}

#[derive(Clone, Copy)]
struct KnownAgent {
    agent: Agent,
    digest: u64,
    /// Its browser, system and device, in the terms of the block with this number.
    terms: [TermId; 3],
    block: u64,
}

impl Agents {
    fn read(&mut self, header: &[u8], block: &mut Block) -> KnownAgent {
        let header = &header[..header.len().min(MAX_AGENT_BYTES)];
        let mut intern = |agent: Agent| {
            [
                block.intern(Dimension::Browser, agent.browser.unwrap_or_default()),
                block.intern(Dimension::Os, agent.os.map_or("", |os| os.as_str())),
                block.intern(Dimension::Device, agent.device.map_or("", |device| device.as_str())),
            ]
        };
        if let Some(known) = self.known.get_mut(header) {
            if known.block != self.blocks {
                (known.terms, known.block) = (intern(known.agent), self.blocks);
            }
            return *known;
        }
        if self.known.len() == MAX_AGENTS {
            self.known.clear();
        }
        let (agent, digest) =
            (agent::classify(&String::from_utf8_lossy(header)), SipHasher13::new().hash(header));
        let known = KnownAgent { agent, digest, terms: intern(agent), block: self.blocks };
        *self.known.entry(header.into()).or_insert(known)
    }
}

/// A block in the making, with the terms of what its clicks repeat.
struct Draft<'a> {
    block: Block,
    agents: &'a mut Agents,
    /// That of the last click.
    domain: Option<(&'a [u8], TermId)>,
    campaigns: foldhash::HashMap<&'a [u8], [TermId; 3]>,
}

impl<'a> Draft<'a> {
    fn domain(&mut self, name: &'a [u8]) -> TermId {
        match self.domain {
            // Not as slices: comparing two empty ones is very slow in glibc, and the default domain is empty.
            Some((last, term)) if last.iter().eq(name) => term,
            _ => self.domain.insert((name, self.block.intern_domain(&domain_named(name)))).1,
        }
    }

    /// The source, the medium and the name.
    fn campaign(&mut self, pairs: &'a [u8]) -> [TermId; 3] {
        const DIMENSIONS: [Dimension; 3] =
            [Dimension::UtmSource, Dimension::UtmMedium, Dimension::UtmCampaign];
        if pairs.is_empty() {
            return DIMENSIONS.map(|dimension| self.block.intern(dimension, ""));
        }
        *self.campaigns.entry(pairs).or_insert_with(|| {
            let values = headers::utm(pairs).map(Option::unwrap_or_default);
            std::array::from_fn(|at| literal(&mut self.block, DIMENSIONS[at], &values[at]))
        })
    }
}

impl Enricher {
    /// A row for every click, in order. `None` if all of them are older than what is kept.
    pub fn block(&self, batch: &ClickBatch<'_>, agents: &mut Agents) -> Result<Option<Block>, DecodeError> {
        agents.blocks += 1;
        let mut draft =
            Draft { block: Block::default(), agents, domain: None, campaigns: Default::default() };
        draft.block.rows.reserve(batch.clicks().len());
        let mut newest = None;
        for click in batch.clicks() {
            let click = firn_pace::stepped(click?);
            newest = newest.max(Some(UnixMillis(click.at)));
            let at = self.window.place(UnixMillis(click.at));
            if click.link_id == 0 {
                draft.block.push_miss(at, &domain_named(click.domain), &headers::text(click.missed_code));
            } else {
                self.push(&mut draft, &click, at);
            }
        }
        Ok(Some(draft.block).filter(|_| !newest.is_some_and(|newest| self.window.has_expired(newest))))
    }

    fn push<'a>(&self, draft: &mut Draft<'a>, click: &Click<'a>, at: UnixMillis) {
        let address = headers::address(click.address);
        let place = address.map(|address| self.places.locate(address)).unwrap_or_default();
        let (located, named) = (place.country.as_deref(), firn_core::country::code(click.country));
        let country = named.or(located);
        // A city goes with the country that it lies in.
        let city = place.city.as_deref().filter(|_| country == located);
        let (domain, [utm_source, utm_medium, utm_campaign]) =
            (draft.domain(click.domain), draft.campaign(click.utm));
        let block = &mut draft.block;
        let KnownAgent { agent, digest, terms: [browser, os, device], .. } =
            draft.agents.read(click.user_agent, block);
        let values = [
            block.intern(Dimension::Country, country.unwrap_or_default()),
            block.intern(Dimension::City, city.unwrap_or_default()),
            literal(block, Dimension::Referrer, &headers::referrer(click.referrer, address)),
            browser,
            os,
            device,
            block.intern(Dimension::Source, if click.scanned { "qr" } else { "" }),
            utm_source,
            utm_medium,
            utm_campaign,
            literal(block, Dimension::Variant, &headers::text(click.variant)),
        ];
        let visitor = self.salts.of(at).map(|salt| visitor(&salt, address, digest));
        let (link, bot) = (Id::from_bits(click.link_id), agent.bot || click.prefetch);
        block.push_interned(&InternedClick { at, link, domain, bot, visitor, values });
    }
}

fn domain_named(stored: &[u8]) -> Domain {
    Domain::from_stored(&String::from_utf8_lossy(stored))
}

#[inline]
fn literal(block: &mut Block, dimension: Dimension, text: &str) -> TermId {
    block.intern(dimension, &dimension.literal(text))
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
