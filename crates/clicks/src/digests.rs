//! Each shard has runs of its own, so a report would read many times as many with many shards. A digest is the sum of
//! runs of several shards, which a report reads in their place. It is only a copy: dropping one changes no answer.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use firn_core::UnixMillis;
use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};

use crate::compaction::{FULL_ROLLUPS, keep_until_full, tier_of_rollups};
use crate::job::Job;
use crate::manifest::{Manifest, Run};
use crate::tables::{RunId, Tables};
use crate::worker::Worker;
use crate::{Result, merge};

/// After a digest, all replicas rest this many times as long as it took.
const REST: u32 = 9;
/// Adding to a larger one would take long, and spare a report little.
const LARGE_ENOUGH: u64 = FULL_ROLLUPS / 2;
const LONGEST_REST: Duration = Duration::from_secs(600);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Digest {
    pub run: Run,
    sources: Vec<RunId>,
    /// That of its sources. Runs of one tier last about equally long.
    tier: u32,
    /// The [`Group::purges`] that its sources had had.
    purges: i64,
}

/// The runs to read: each of `digests` stands in for its sources, if all of them still count and are not yet summed up.
pub(crate) fn substitute<'a>(
    runs: impl Iterator<Item = &'a Run>,
    digests: impl Iterator<Item = &'a Digest>,
) -> Vec<Run> {
    let mut runs: BTreeMap<_, _> = runs.map(|run| (run.id, *run)).collect();
    for digest in digests {
        if digest.sources.iter().all(|source| runs.contains_key(source)) {
            digest.sources.iter().for_each(|source| _ = runs.remove(source));
            runs.insert(digest.run.id, digest.run);
        }
    }
    runs.into_values().collect()
}

/// The shards of one owner. The first of them keeps the digests.
struct Group {
    runs: BTreeMap<RunId, Run>,
    /// Rises whenever a shard learns of a purge. A digest is then dropped, which takes the link off the disk.
    purges: i64,
    is_erasing: bool,
}

impl Group {
    fn of(manifests: &[Manifest]) -> Self {
        Self {
            runs: manifests.iter().flat_map(|manifest| &manifest.rollups).map(|run| (run.id, *run)).collect(),
            purges: manifests.iter().map(|manifest| manifest.purged_before).sum(),
            is_erasing: manifests.iter().any(|manifest| manifest.erased_before < manifest.purged_before),
        }
    }

    fn has_outgrown(&self, digest: &Digest) -> bool {
        digest.purges != self.purges || digest.sources.iter().any(|source| !self.runs.contains_key(source))
    }

    /// What to sum up next, as digests: a run that is in none is its own. The largest tier goes first, as it lasts longest.
    fn next_parts(&self, digests: &[Digest]) -> Option<Vec<Digest>> {
        if self.is_erasing || digests.iter().any(|digest| self.has_outgrown(digest)) {
            return None;
        }
        let mut loose = self.runs.clone();
        digests.iter().flat_map(|digest| &digest.sources).for_each(|source| _ = loose.remove(source));
        let alone = |run: Run| Digest {
            run,
            sources: vec![run.id],
            tier: tier_of_rollups(&run),
            purges: self.purges,
        };
        let mut tiers = BTreeMap::<u32, Vec<Digest>>::new();
        for part in digests.iter().cloned().chain(loose.into_values().map(alone)) {
            tiers.entry(part.tier).or_default().extend((part.run.size < LARGE_ENOUGH).then_some(part));
        }
        let mut parts = tiers.into_values().rfind(|parts| parts.len() > 1)?;
        keep_until_full(&mut parts, FULL_ROLLUPS, |part| part.run.size);
        Some(parts)
    }
}

impl Manifest {
    /// Says whether there were any.
    pub fn retire_digests(&mut self, is_over: impl Fn(&Digest) -> bool) -> bool {
        let over: Vec<_> =
            self.digests.extract_if(.., |digest| is_over(digest)).map(|digest| digest.run).collect();
        self.retire(&over);
        !over.is_empty()
    }
}

impl Worker {
    /// `shards` are all of the store's.
    pub fn keep_digests(&self, shards: &[Arc<dyn Tables>], now: UnixMillis) -> Result<()> {
        let mut members: Vec<_> =
            shards.iter().filter(|tables| tables.owner() == self.tables.owner()).collect();
        if members.len() < 2 || members[0].shard() != self.tables.shard() {
            // It may still have digests from before its region was released.
            members.clear();
        }
        loop {
            let manifests = members.iter().map(async |tables| Manifest::decode(tables.manifest().await?));
            let group = Group::of(&self.wait(try_join_all(manifests))?);
            self.change_manifest(|manifest| {
                manifest.retire_digests(|digest| group.has_outgrown(digest)).then_some(())
            })?;
            if members.is_empty() || !self.make_digest(&group, now)? {
                return Ok(());
            }
        }
    }

    /// Says whether one was due.
    fn make_digest(&self, group: &Group, now: UnixMillis) -> Result<bool> {
        let (mut parts, began) = (None, Instant::now());
        let choose = |manifest: &mut Manifest| {
            // A time from further ahead was written by a wild clock.
            let is_resting =
                now < manifest.digest_after && manifest.digest_after <= UnixMillis::now() + LONGEST_REST;
            parts = group.next_parts(&manifest.digests).filter(|_| !is_resting);
            parts.is_some()
        };
        let begun = Job::begin(self, now, |manifest| &mut manifest.digesting, choose)?;
        let (Some((mut job, _)), Some(parts)) = (begun, parts) else { return Ok(false) };
        let runs: Vec<_> = parts.iter().map(|part| part.run).collect();
        let sum = merge::merge_rollups(&mut job, &runs)?;
        let sources = parts.iter().flat_map(|part| part.sources.iter().copied()).collect();
        let digest = sum.map(|run| Digest { run, sources, tier: parts[0].tier, purges: group.purges });
        let rest = LONGEST_REST.min(began.elapsed() * REST);
        job.commit(&[], &[], |manifest| {
            manifest.retire_digests(|old| runs.iter().any(|run| run.id == old.run.id));
            manifest.digests.extend(digest.clone());
            manifest.digest_after = UnixMillis::now() + rest;
        })?;
        Ok(digest.is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(id: RunId, size: u64) -> Run {
        Run { id, pages: 1, size, times: None, born: 0, flushes: (0, 0) }
    }

    fn digest(id: RunId, sources: &[RunId]) -> Digest {
        Digest { run: run(id, 1), sources: sources.into(), tier: 0, purges: 0 }
    }

    fn shard(runs: &[Run]) -> Manifest {
        Manifest { rollups: runs.into(), ..Manifest::default() }
    }

    fn next(shards: &[Manifest], digests: &[Digest]) -> Option<Vec<RunId>> {
        Some(Group::of(shards).next_parts(digests)?.iter().map(|part| part.run.id).collect())
    }

    #[test]
    fn a_digest_is_read_only_in_place_of_all_its_sources() {
        let runs = [1, 2, 3, 4].map(|id| run(id, 1));
        let digests = [digest(10, &[1, 2]), digest(11, &[2, 3]), digest(12, &[4, 5])];
        let read: Vec<_> = substitute(runs.iter(), digests.iter()).iter().map(|run| run.id).collect();
        assert_eq!(read, [3, 4, 10]);
    }

    #[test]
    fn large_runs_are_summed_up_first_and_new_ones_join_their_digest() {
        let shards = [shard(&[run(1, 1), run(2, 1 << 20)]), shard(&[run(3, 1), run(4, 1 << 20)])];
        assert_eq!(next(&shards, &[]), Some(vec![2, 4]));
        let shards = [shard(&[run(1, 1), run(2, 1)]), shard(&[run(3, 1), run(4, FULL_ROLLUPS)])];
        assert_eq!(next(&shards, &[digest(10, &[1, 2])]), Some(vec![10, 3]));
        assert_eq!(next(&shards, &[digest(10, &[1, 2, 3])]), None);
    }

    #[test]
    fn a_purge_in_any_shard_ends_a_digest_and_the_next_waits_until_it_is_erased() {
        let mut shards = [shard(&[run(1, 1)]), shard(&[run(2, 1)])];
        assert!(!Group::of(&shards).has_outgrown(&digest(10, &[1, 2])));
        shards[1].purged_before = 1;
        assert!(Group::of(&shards).has_outgrown(&digest(10, &[1, 2])));
        assert_eq!(next(&shards, &[]), None);
        shards[1].erased_before = 1;
        assert_eq!(next(&shards, &[]), Some(vec![1, 2]));
    }
}
