//! Which cells a read wants, and so which pages.

use std::ops::Range;
use std::sync::Arc;

use firn_core::stats::Quarter;

use crate::key::{Family, Key, Scope};

/// Sorted ranges that do not overlap, with both ends included.
#[derive(Clone)]
pub(crate) struct Scopes(Arc<[(Scope, Scope)]>);

impl Scopes {
    pub fn between(range: (Scope, Scope)) -> Self {
        Self([range].into())
    }

    pub fn all() -> Self {
        Self::between((0, Scope::MAX))
    }

    pub fn of(scopes: impl IntoIterator<Item = Scope>) -> Self {
        let mut ranges: Vec<_> = scopes.into_iter().map(|scope| (scope, scope)).collect();
        ranges.sort_unstable();
        ranges.dedup();
        Self(ranges.into())
    }

    #[inline]
    pub fn contains(&self, scope: Scope) -> bool {
        self.at_or_after(scope) == Some(scope)
    }

    #[inline]
    fn at_or_after(&self, scope: Scope) -> Option<Scope> {
        self.0.get(self.0.partition_point(|range| range.1 < scope)).map(|range| range.0.max(scope))
    }
}

#[derive(Clone)]
pub(crate) struct Wanted {
    family: Family,
    scopes: Scopes,
    /// Where the wanted periods begin.
    starts: Range<Quarter>,
}

impl Wanted {
    /// The periods that `range` touches.
    pub fn new(family: Family, scopes: &Scopes, range: &Range<Quarter>) -> Self {
        let start = if range.is_empty() { range.end } else { family.floor(range.start) };
        Self { family, scopes: scopes.clone(), starts: start..range.end.min(Quarter::END) }
    }

    pub fn ever(family: Family, scopes: &Scopes) -> Self {
        Self::new(family, scopes, &Quarter::ALL)
    }

    /// The fewest rollups, none coarser than `coarsest`, that cover exactly `range`.
    pub fn rollups(coarsest: Family, scopes: &Scopes, range: Range<Quarter>) -> Vec<Self> {
        if range.is_empty() {
            return Vec::new();
        }
        let Some(finer) = Family::ROLLUPS.into_iter().rfind(|&family| family < coarsest) else {
            return vec![Self::new(coarsest, scopes, &range)];
        };
        let whole = Quarter(range.start.0.next_multiple_of(coarsest.period()))..coarsest.floor(range.end);
        if whole.is_empty() {
            return Self::rollups(finer, scopes, range);
        }
        let edges = [range.start..whole.start, whole.end..range.end];
        let edges = edges.into_iter().flat_map(|edge| Self::rollups(finer, scopes, edge));
        edges.chain([Self::new(coarsest, scopes, &whole)]).collect()
    }

    #[inline]
    pub fn admits(&self, key: Key) -> bool {
        key.family() == self.family as u8
            && self.starts.contains(&key.quarter())
            && self.scopes.contains(key.scope())
    }

    /// `index` has the first and last key of each page.
    pub fn pages(&self, index: &[(Key, Key)]) -> Vec<u32> {
        let (mut pages, mut at) = (Vec::new(), 0);
        while let Some(next) = index.get(at).and_then(|&(first, _)| self.at_or_after(first)) {
            if next <= index[at].1 {
                pages.push(at as u32);
            }
            at += 1 + index[at + 1..].partition_point(|&(_, last)| last < next);
        }
        pages
    }

    fn at_or_after(&self, key: Key) -> Option<Key> {
        if self.starts.is_empty() || key.family() > self.family as u8 {
            return None;
        }
        let length = self.family.group();
        let key = key.max(Key::exact(self.family, 0, self.starts.start));
        let from_group = |group: u32, scope: Scope, quarter: Quarter| {
            let starts = self.starts.start.max(Quarter(group * length))
                ..self.starts.end.min(Quarter((group + 1) * length));
            if starts.is_empty() {
                return None;
            }
            if quarter < starts.end && self.scopes.contains(scope) {
                return Some(Key::exact(self.family, scope, quarter.max(starts.start)));
            }
            Some(Key::exact(self.family, self.scopes.at_or_after(scope.checked_add(1)?)?, starts.start))
        };
        from_group(key.group(), key.scope(), key.quarter())
            .or_else(|| from_group(key.group() + 1, 0, Quarter(0)))
    }
}
