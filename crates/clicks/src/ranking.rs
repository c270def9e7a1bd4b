//! Links by their clicks. The runs are walked in order of link, so memory goes by the page and not by the links.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use firn_core::Id;
use firn_core::stats::{Block, Quarter};

use crate::Result;
use crate::cells::{Count, Counts};
use crate::key::{Family, Key};
use crate::merge::{Cursor, walk};
use crate::view::{Selection, View};
use crate::wanted::Wanted;
use crate::{Question, Rank, Ranked};

impl View<'_> {
    pub fn ranking(&self, question: &Question, after: Option<Rank>, limit: usize) -> Result<Vec<Ranked>> {
        let order = |clicks: u64, link: Id| (Reverse(clicks), link);
        let mut best = BTreeMap::new();
        let mut offer = |link: Id, Count { clicks, bots }: Count| {
            let place = order(clicks, link);
            let is_in_reach =
                best.len() < limit || best.last_key_value().is_some_and(|(last, _)| place < *last);
            let is_beyond = after.is_none_or(|(clicks, link)| order(clicks, link) < place);
            if is_in_reach && is_beyond && clicks + bots > 0 && !self.is_purged(link) {
                best.insert(place, Ranked { link, clicks, bots });
                if best.len() > limit {
                    best.pop_last();
                }
            }
        };

        let mut raw_clicks = foldhash::HashMap::<Id, Count>::default();
        let mut add = |block: &Block| {
            block.rows.iter().for_each(|row| *raw_clicks.entry(row.link).or_default() += row.into())
        };
        if question.filter.is_empty() {
            let selection = self.select(&question.subject);
            for block in self.unflushed() {
                let mut block = block?;
                selection.narrow(&mut block, question);
                add(&block);
            }
            self.each_link(&selection, &question.range, |link, mut count| {
                count += raw_clicks.remove(&link).unwrap_or_default();
                offer(link, count);
            })?;
        } else {
            self.each_raw_click(question, None, |block| {
                add(block);
                Ok(None)
            })?;
        }
        raw_clicks.into_iter().for_each(|(link, count)| offer(link, count));
        Ok(best.into_values().collect())
    }

    fn each_link(
        &self,
        selection: &Selection,
        range: &Range<Quarter>,
        mut visit: impl FnMut(Id, Count),
    ) -> Result<()> {
        let (mut runs, length) = (Vec::new(), Family::Counts.period());
        for run in self.rollups.iter().filter(|run| run.overlaps(range)) {
            let own = run.quarters();
            if range.start <= own.start && own.end <= range.end {
                runs.push((run, Wanted::ever(Family::Totals, &selection.links)));
                continue;
            }
            let first = Family::Counts.floor(range.start.max(own.start));
            for start in (first.0..range.end.min(own.end).0).step_by(length as usize) {
                let wanted =
                    Wanted::new(Family::Counts, &selection.links, &(Quarter(start)..Quarter(start + 1)));
                runs.push((run, wanted));
            }
        }
        walk(&mut Cursor::over(self.worker, runs)?, Key::link, |link, cells, _| {
            let mut sum = Count::default();
            for (key, value) in cells {
                let counts = Counts::decode(value)?;
                let is_whole = key.family() == Family::Totals as u8
                    || range.start <= key.quarter() && key.quarter().0 + length <= range.end.0;
                match (selection.domains.contains(counts.domain), is_whole) {
                    (false, _) => {}
                    (true, true) => sum += counts.sum,
                    (true, false) => counts.each(range, |_, count| sum += count)?,
                }
            }
            visit(link, sum);
            Ok(())
        })
    }
}
