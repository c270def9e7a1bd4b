//! Clicks as they are stored: many to a block, with one dictionary. Nothing here can hold an address or an agent.

use std::borrow::Cow;

use siphasher::sip128::SipHasher13;

use super::terms::{BLANK, DOMAIN_TAG, MISS_TAG, NOTE_TAG, TermId, Terms};
use super::wire::{self, Malformed, Put, Reader};
use super::{DIMENSIONS, Dimension, Quarter};
use crate::{Domain, Id, UnixMillis};

/// A longer value is cut. Any host name fits.
const MAX_VALUE_BYTES: usize = 255;
/// Room for any code or rule's name that could exist.
const MAX_NAME_BYTES: usize = 4 * crate::code::MAX_CHARS;

#[derive(Debug, Clone, Copy)]
pub struct Click<'a> {
    pub at: UnixMillis,
    pub link: Id,
    pub domain: &'a Domain,
    pub bot: bool,
    /// The same for one visitor throughout one UTC day, and no longer.
    pub visitor: Option<u64>,
    /// In the order of [`Dimension::ALL`]. Empty is no value.
    pub values: [&'a str; DIMENSIONS],
}

/// A [`Click`] in the terms of one block, for a caller that looks a repeated value up once.
#[derive(Debug, Clone, Copy)]
pub struct InternedClick {
    pub at: UnixMillis,
    pub link: Id,
    pub domain: TermId,
    pub bot: bool,
    pub visitor: Option<u64>,
    pub values: [TermId; DIMENSIONS],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Person = 0,
    Bot = 1,
    /// A request for an unknown code, which is its only value.
    Miss = 2,
}

/// A click or a miss, in the terms of its block.
#[derive(Debug, Clone, Copy)]
pub struct Row {
    pub at: UnixMillis,
    pub link: Id,
    /// 0 is none.
    pub(super) visitor: u64,
    /// Tells apart the clicks on a link within a millisecond.
    pub serial: u32,
    pub kind: Kind,
    pub domain: TermId,
    pub(super) values: [TermId; DIMENSIONS],
}

#[derive(Clone, Default)]
pub struct Block {
    pub rows: Vec<Row>,
    pub(super) terms: Terms,
}

impl Row {
    #[inline]
    pub fn quarter(&self) -> Quarter {
        Quarter::of(self.at)
    }

    /// 48 bits of the time, and 80 of a digest. It is handed out, so it can never change.
    #[inline]
    pub fn id(&self) -> u128 {
        let words =
            [self.at.0 as u64, self.link.get(), self.visitor, self.serial.into()].map(u64::to_le_bytes);
        (self.at.0 as u128) << 80 | SipHasher13::new().hash(words.as_flattened()).as_u128() >> 48
    }

    /// Rows of one block have the same value exactly if they have the same term for it.
    #[inline]
    pub fn term(&self, dimension: Dimension) -> TermId {
        self.values[dimension as usize]
    }
}

impl Block {
    pub fn push(&mut self, click: &Click<'_>) {
        let values = Dimension::ALL.map(|dimension| self.intern(dimension, click.values[dimension as usize]));
        let (Click { at, link, bot, visitor, .. }, domain) = (*click, self.intern_domain(click.domain));
        self.push_interned(&InternedClick { at, link, domain, bot, visitor, values });
    }

    #[inline]
    pub fn push_interned(&mut self, click: &InternedClick) {
        let InternedClick { at, link, domain, bot, visitor, values } = *click;
        let (kind, visitor) = if bot { (Kind::Bot, None) } else { (Kind::Person, visitor) };
        let visitor = visitor.map_or(0, |hash| hash.max(1));
        self.rows.push(Row { at, link, visitor, serial: 0, kind, domain, values });
    }

    /// This block's term for a value. Empty is no value.
    #[inline]
    pub fn intern(&mut self, dimension: Dimension, text: &str) -> TermId {
        if text.is_empty() || text == dimension.blank() {
            return BLANK;
        }
        let room = if dimension == Dimension::Variant { MAX_NAME_BYTES } else { MAX_VALUE_BYTES };
        self.terms.intern(dimension as u8, cut(text, room).as_bytes())
    }

    pub fn push_miss(&mut self, at: UnixMillis, domain: &Domain, code: &str) {
        let mut values = [BLANK; DIMENSIONS];
        let path = [domain.as_stored(), "/", cut(code, MAX_NAME_BYTES)].concat();
        values[0] = self.terms.intern(MISS_TAG, path.as_bytes());
        let (link, domain) = (Id::from_bits(0), self.intern_domain(domain));
        self.rows.push(Row { at, link, visitor: 0, serial: 0, kind: Kind::Miss, domain, values });
    }

    pub fn intern_domain(&mut self, domain: &Domain) -> TermId {
        self.terms.intern(DOMAIN_TAG, domain.as_stored().as_bytes())
    }

    /// Adds rows of another block.
    pub fn extend<'a>(&mut self, from: &Self, rows: impl IntoIterator<Item = &'a Row>) {
        let mut ours = vec![BLANK; from.terms.len()];
        for row in rows {
            let mut translate = |id: TermId| {
                if id != BLANK && ours[id as usize] == BLANK {
                    ours[id as usize] = self.terms.intern(from.terms.term(id)[0], from.terms.text(id));
                }
                ours[id as usize]
            };
            let (domain, values) = (translate(row.domain), row.values.map(&mut translate));
            self.rows.push(Row { domain, values, ..*row });
        }
    }

    /// As reports show it.
    pub fn value(&self, row: &Row, dimension: Dimension) -> Cow<'_, str> {
        match row.values[dimension as usize] {
            BLANK => dimension.blank().into(),
            id => String::from_utf8_lossy(self.terms.text(id)),
        }
    }

    pub fn domain(&self, id: TermId) -> Domain {
        Domain::from_stored(&String::from_utf8_lossy(self.terms.text(id)))
    }

    /// Its size in memory, in rows.
    pub fn weight(&self) -> u64 {
        (self.rows.len() + self.terms.size() / size_of::<Row>()) as u64
    }

    /// Some of its rows, with only the terms that they use.
    pub fn encode(&self, rows: &[Row]) -> Vec<u8> {
        self.encode_noted(rows, &[])
    }

    /// What [`Block::encode_noted`] was given, in a block that was just decoded.
    pub fn note(&self) -> &[u8] {
        self.terms.term(self.terms.len() as TermId - 1).strip_prefix(&[NOTE_TAG]).unwrap_or_default()
    }

    /// [`Block::encode`], with bytes of the caller's own beside the rows.
    pub fn encode_noted(&self, rows: &[Row], note: &[u8]) -> Vec<u8> {
        let (mut theirs, mut used) = (vec![BLANK; self.terms.len()], Vec::new());
        let mut body = Vec::with_capacity(rows.len() * 48);
        let (mut at, mut link) = (0, 0);
        for row in rows {
            let present = row.values.iter().rev().fold(0, |bits, &id| bits << 1 | u64::from(id != BLANK));
            let same_link = std::mem::replace(&mut link, row.link.get()) == link;
            body.put_number(present << 3 | u64::from(same_link) << 2 | row.kind as u64);
            for &id in std::iter::once(&row.domain).chain(row.values.iter().filter(|&&id| id != BLANK)) {
                if theirs[id as usize] == BLANK {
                    used.push(id);
                    theirs[id as usize] = used.len() as TermId;
                }
                body.put_number(theirs[id as usize].into());
            }
            if !same_link {
                body.put_word(link);
            }
            let step = row.at.0.wrapping_sub(std::mem::replace(&mut at, row.at.0));
            body.put_number((step << 1 ^ step >> 63) as u64);
            body.put_word(row.visitor);
            body.extend_from_slice(&row.serial.to_le_bytes());
        }
        let mut raw = Vec::with_capacity(body.len() + used.len() * 16);
        self.terms.encode(&used, note, &mut raw);
        raw.extend_from_slice(&body);
        wire::pack(&raw)
    }

    pub fn decode(packed: &[u8]) -> Result<Self, Malformed> {
        let raw = wire::unpack(packed)?;
        let mut reader = Reader(&raw);
        let terms = Terms::decode(&mut reader)?;
        let term = |reader: &mut Reader<'_>| match reader.number()? {
            id if id < terms.len() as u64 => Ok(id as TermId),
            _ => Err(Malformed),
        };
        let mut rows = Vec::with_capacity(reader.0.len() / 20);
        let (mut at, mut link) = (UnixMillis(0), Id::from_bits(0));
        while !reader.is_done() {
            let header = reader.number()?;
            let kind = *[Kind::Person, Kind::Bot, Kind::Miss].get(header as usize & 3).ok_or(Malformed)?;
            let (domain, mut values, mut present) = (term(&mut reader)?, [BLANK; DIMENSIONS], header >> 3);
            while present != 0 {
                *values.get_mut(present.trailing_zeros() as usize).ok_or(Malformed)? = term(&mut reader)?;
                present &= present - 1;
            }
            if header & 4 == 0 {
                link = Id::from_bits(reader.word()?);
            }
            let step = reader.number()?;
            at.0 = at.0.wrapping_add((step >> 1) as i64 ^ -((step & 1) as i64));
            let (visitor, serial) = (reader.word()?, u32::from_le_bytes(reader.array()?));
            rows.push(Row { at, link, visitor, serial, kind, domain, values });
        }
        Ok(Self { rows, terms })
    }
}

fn cut(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
