//! The stored forms of the search index. Changing any of them, or the terms, needs a migration.

use firn_core::stats::wire::{self, Malformed, Put, Reader};
use firn_core::{Domain, Link, Workspace};

use super::super::lists::Entry;
use crate::links::{Cursor, Search, beginnings, words};

/// A word is indexed by its beginnings of these lengths. The longer ones tell numbered words apart.
const LENGTHS: [usize; 6] = [16, 12, 9, 7, 5, 3];
/// Each term of a search is a read, and the longest few narrow it enough.
const MAX_TERMS_ASKED: usize = 6;
const LINKS_A_PART: usize = 256;

/// A hash. Its first byte is its bucket.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Term(u32);

/// A link as the inbox holds it.
pub(super) struct Indexed {
    pub entry: Entry,
    /// In order.
    pub terms: Vec<Term>,
}

/// Links in list order, in parts, and for each term the places of the links that have it.
pub(super) struct Segment {
    pub parts: Vec<Vec<u8>>,
    /// Each begins with where the parts begin, so a search reads only the parts that it needs.
    pub buckets: Vec<Vec<u8>>,
}

/// What one bucket of a segment says of a term.
pub(super) struct Postings {
    /// The first link of each part.
    pub starts: Vec<Cursor>,
    /// In order.
    pub places: Vec<usize>,
}

impl Term {
    fn of(text: &str) -> Self {
        Self(siphasher::sip::SipHasher13::new().hash(text.as_bytes()) as u32)
    }

    /// No word holds a space.
    fn of_domain(domain: &Domain) -> Self {
        Self::of(&format!(" {}", domain.as_stored()))
    }

    fn of_workspace(workspace: &Workspace) -> Self {
        Self::of(&format!(" /{workspace}"))
    }

    /// Every link that is found has all of these. Empty if the words are too short to narrow the search.
    pub fn of_search(search: &Search, workspace: &Workspace, domain: Option<&Domain>) -> Vec<Self> {
        let mut longest: Vec<_> =
            search.words.iter().filter_map(|word| beginnings(word, &LENGTHS).next()).collect();
        longest.sort_by_key(|term| (std::cmp::Reverse(term.len()), *term));
        longest.dedup();
        if longest.is_empty() {
            return Vec::new();
        }
        let place = [Self::of_workspace(workspace)].into_iter().chain(domain.map(Self::of_domain));
        longest.into_iter().take(MAX_TERMS_ASKED).map(Self::of).chain(place).collect()
    }

    pub fn bucket(self) -> u8 {
        self.0.to_be_bytes()[0]
    }
}

impl Indexed {
    pub fn encode(link: &Link) -> Vec<u8> {
        let text = Search::text_of(link);
        let of_words = words(&text).flat_map(|word| beginnings(word, &LENGTHS)).map(Term::of);
        let mut terms: Vec<_> =
            of_words.chain([Term::of_domain(&link.domain), Term::of_workspace(&link.workspace)]).collect();
        terms.sort_unstable();
        terms.dedup();
        let (domain, code) = (link.domain.as_stored().into(), link.code.as_str().into());
        let mut out = Vec::new();
        put_entry(&mut out, &(link.created_at.0, link.id.signed(), domain, code));
        out.put_bytes(&terms.iter().flat_map(|term| term.0.to_be_bytes()).collect::<Vec<_>>());
        out
    }

    /// Of links that follow each other.
    pub fn decode_all(body: &[u8]) -> Result<Vec<Self>, Malformed> {
        let (mut reader, mut links) = (Reader(body), Vec::new());
        while !reader.is_done() {
            let entry = read_entry(&mut reader)?;
            let terms = reader.bytes()?.as_chunks().0.iter().map(|&bytes| Term(u32::from_be_bytes(bytes)));
            links.push(Self { entry, terms: terms.collect() });
        }
        Ok(links)
    }
}

impl Segment {
    /// `links` are newest first.
    pub fn of(links: &[Indexed]) -> Self {
        let (mut parts, mut starts) = (Vec::new(), Vec::new());
        starts.put_number(links.len().div_ceil(LINKS_A_PART) as u64);
        for part in links.chunks(LINKS_A_PART) {
            let mut raw = Vec::new();
            part.iter().for_each(|link| put_entry(&mut raw, &link.entry));
            parts.push(wire::pack(&raw));
            starts.put_word(part[0].entry.0 as u64);
            starts.put_word(part[0].entry.1 as u64);
        }
        let pairs =
            (0u64..).zip(links).flat_map(|(place, link)| link.terms.iter().map(move |&term| (term, place)));
        let mut pairs: Vec<_> = pairs.collect();
        pairs.sort_unstable();
        let (mut buckets, mut gaps) = (vec![starts; 256], Vec::new());
        for postings in pairs.chunk_by(|a, b| a.0 == b.0) {
            let (term, mut last) = (postings[0].0, 0);
            postings
                .iter()
                .for_each(|&(_, place)| gaps.put_number(place - std::mem::replace(&mut last, place)));
            let bucket = &mut buckets[usize::from(term.bucket())];
            bucket.extend_from_slice(&term.0.to_be_bytes()[1..]);
            bucket.put_bytes(&gaps);
            gaps.clear();
        }
        Self { parts, buckets }
    }

    /// The number of the part that holds the link at `place`, and its place in there.
    pub fn part_of(place: usize) -> (usize, usize) {
        (place / LINKS_A_PART, place % LINKS_A_PART)
    }

    pub fn read_part(packed: &[u8]) -> Result<Vec<Entry>, Malformed> {
        let raw = wire::unpack(packed)?;
        let mut reader = Reader(&raw);
        std::iter::from_fn(|| (!reader.is_done()).then(|| read_entry(&mut reader))).collect()
    }
}

impl Postings {
    /// `None` if no link of the segment has the term.
    pub fn find(bucket: &[u8], term: Term) -> Result<Option<Self>, Malformed> {
        let mut reader = Reader(bucket);
        let starts = (0..reader.number()?).map(|_| Ok(Cursor(reader.word()? as i64, reader.word()? as i64)));
        let starts = starts.collect::<Result<_, _>>()?;
        while !reader.is_done() {
            let (rest, mut gaps) = (reader.array::<3>()?, Reader(reader.bytes()?));
            if rest == term.0.to_be_bytes()[1..] {
                let mut places = Vec::new();
                while !gaps.is_done() {
                    places.push(places.last().unwrap_or(&0) + gaps.number()? as usize);
                }
                return Ok(Some(Self { starts, places }));
            }
        }
        Ok(None)
    }
}

fn put_entry(out: &mut Vec<u8>, (created_at, id, domain, code): &Entry) {
    out.put_word(*created_at as u64);
    out.put_word(*id as u64);
    out.put_bytes(domain.as_bytes());
    out.put_bytes(code.as_bytes());
}

fn read_entry(reader: &mut Reader<'_>) -> Result<Entry, Malformed> {
    let text = |bytes: &[u8]| String::from_utf8(bytes.into()).map_err(|_| Malformed);
    Ok((reader.word()? as i64, reader.word()? as i64, text(reader.bytes()?)?, text(reader.bytes()?)?))
}
