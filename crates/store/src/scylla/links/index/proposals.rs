//! The links that the index proposes for a search, in list order.

use std::collections::{BTreeSet, HashMap};

use firn_core::{Domain, Workspace};
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::super::AT_ONCE;
use super::super::lists::Entry;
use super::segment::{Postings, Segment, Term};
use super::{EPOCHS_A_VOLUME, head, inbox};
use crate::Result;
use crate::links::{Cursor, Search};
use crate::scylla::Cql;

const VOLUMES_AT_ONCE: usize = 4;

pub(in crate::scylla::links) struct Proposals {
    cql: Cql,
    /// Read, and not yet handed out.
    ready: BTreeSet<Entry>,
    /// Not yet read. The last begins with the newest link.
    parts: Vec<Part>,
}

/// A part of a segment, and the places in it that have every term.
struct Part {
    start: Cursor,
    segment: i64,
    number: usize,
    places: Vec<usize>,
}

impl Proposals {
    /// Those below `before`. `None` if the search's words are too short for the index.
    pub async fn find(
        cql: &Cql,
        search: &Search,
        workspace: &Workspace,
        domain: Option<&Domain>,
        before: Cursor,
    ) -> Result<Option<Self>> {
        let terms = Term::of_search(search, workspace, domain);
        if terms.is_empty() {
            return Ok(None);
        }
        // The inbox first: what a flush takes out of it meanwhile is in a segment by then.
        let ((unflushed, open), mut ready) = (head(cql).await?, BTreeSet::new());
        for epoch in unflushed..=open {
            let mut links = inbox(cql, epoch).await?;
            links.retain(|link| terms.iter().all(|term| link.terms.binary_search(term).is_ok()));
            ready.extend(links.into_iter().map(|link| link.entry));
        }
        let volumes: Vec<_> =
            (0..=open / EPOCHS_A_VOLUME).map(|volume| parts_of(cql, volume, &terms, before)).collect();
        let mut parts = stream::iter(volumes).buffer_unordered(VOLUMES_AT_ONCE).try_concat().await?;
        parts.sort_unstable_by_key(|part| part.start);
        Ok(Some(Self { cql: cql.clone(), ready, parts }))
    }

    /// The next `wanted` below `before`, and where to go on from if there may be more.
    pub async fn stretch(
        &mut self,
        mut before: Cursor,
        wanted: usize,
    ) -> Result<(Vec<Entry>, Option<Cursor>)> {
        let (mut entries, mut at_once) = (Vec::new(), 1);
        while entries.len() < wanted {
            let newest = self.ready.last().map(|entry| Cursor(entry.0, entry.1));
            if self.parts.last().is_some_and(|part| Some(part.start) > newest) {
                let parts = self.parts.split_off(self.parts.len().saturating_sub(at_once));
                let read = try_join_all(parts.into_iter().map(|part| part.read(&self.cql))).await?;
                self.ready.extend(read.into_iter().flatten());
                at_once = (at_once * 2).min(AT_ONCE);
                continue;
            }
            let Some((entry, place)) = self.ready.pop_last().zip(newest) else { return Ok((entries, None)) };
            // An edited link is in the index once for each of its texts.
            if place < before {
                before = place;
                entries.push(entry);
            }
        }
        Ok((entries, Some(before)))
    }
}

impl Part {
    async fn read(self, cql: &Cql) -> Result<Vec<Entry>> {
        let select = "SELECT body FROM search_links WHERE segment = ? AND part = ?";
        let row: Option<(Vec<u8>,)> =
            cql.row("SELECT search_links", select, (self.segment, self.number as i32)).await?;
        let entries = row.map(|(body,)| Segment::read_part(&body)).transpose()?.unwrap_or_default();
        Ok(self.places.iter().filter_map(|&place| entries.get(place).cloned()).collect())
    }
}

async fn parts_of(cql: &Cql, volume: i64, terms: &[Term], before: Cursor) -> Result<Vec<Part>> {
    let mut found = postings(cql, volume, terms[0]).await?;
    for &term in &terms[1..] {
        if found.is_empty() {
            break;
        }
        let others = postings(cql, volume, term).await?;
        found.retain(|segment, Postings { places, .. }| {
            let theirs = others.get(segment).map_or(&[][..], |others| &others.places);
            places.retain(|place| theirs.binary_search(place).is_ok());
            !places.is_empty()
        });
    }
    let mut parts = Vec::new();
    for (segment, Postings { starts, places }) in found {
        for places in places.chunk_by(|&a, &b| Segment::part_of(a).0 == Segment::part_of(b).0) {
            let (number, _) = Segment::part_of(places[0]);
            let was_passed = starts.get(number + 1).is_some_and(|&next| next >= before);
            if let Some(&start) = starts.get(number).filter(|_| !was_passed) {
                let places = places.iter().map(|&place| Segment::part_of(place).1).collect();
                parts.push(Part { start, segment, number, places });
            }
        }
    }
    Ok(parts)
}

/// By segment.
async fn postings(cql: &Cql, volume: i64, term: Term) -> Result<HashMap<i64, Postings>> {
    let select = "SELECT segment, body FROM search_terms WHERE bucket = ? AND volume = ?";
    let rows: Vec<(i64, Vec<u8>)> =
        cql.rows("SELECT search_terms", select, (i32::from(term.bucket()), volume)).await?;
    let mut found = HashMap::new();
    for (segment, bucket) in rows {
        found.extend(Postings::find(&bucket, term)?.map(|postings| (segment, postings)));
    }
    Ok(found)
}
