//! Keeps the first so many of the clicks that it is offered in any order.

use std::ops::Range;

use firn_core::stats::{Block, Row};

use super::cursor::Place;
use crate::raw_page::RawPage;

pub(super) struct Earliest {
    /// Its end comes nearer as clicks are found.
    wanted: Range<Place>,
    limit: usize,
    block: Block,
    /// For each row of the block that is still wanted, its place and its number.
    order: Vec<(Place, u32)>,
}

impl Earliest {
    pub fn new(wanted: Range<Place>, limit: usize) -> Self {
        Self { wanted, limit, block: Block::default(), order: Vec::new() }
    }

    pub fn end(&self) -> Place {
        self.wanted.end
    }

    pub fn offer(&mut self, page: &RawPage, mut is_asked_for: impl FnMut(&Row) -> bool) {
        let (mut number, order, wanted) = (self.block.rows.len() as u32, &mut self.order, &self.wanted);
        let rows = page.rows().filter_map(|(row, flush)| {
            let place =
                Some(Place::of(row, flush)).filter(|place| wanted.contains(place) && is_asked_for(row))?;
            order.push((place, number));
            number += 1;
            Some(row)
        });
        self.block.extend(&page.block, rows);
        if self.order.len() / 2 > self.limit {
            self.trim();
        }
    }

    pub fn trim(&mut self) {
        if self.order.len() > self.limit {
            let (before, &mut (beyond, _), _) = self.order.select_nth_unstable(self.limit);
            // Two clicks can share a place, and no cursor lies between them.
            let first = before.iter().map(|&(place, _)| place).min().unwrap_or(beyond);
            self.stop_at(beyond.max(first.next()));
        }
    }

    pub fn stop_at(&mut self, end: Place) {
        self.wanted.end = end;
        self.order.retain(|&(place, _)| place < end);
        if self.block.rows.len() / 4 > self.order.len() {
            let all = std::mem::take(&mut self.block);
            self.block.extend(&all, self.order.iter().map(|&(_, number)| &all.rows[number as usize]));
            self.order.iter_mut().zip(0..).for_each(|((_, old), number)| *old = number);
        }
    }

    /// Adds them to `clicks` in order, and answers with the place after them.
    pub fn finish(mut self, clicks: &mut Block) -> Place {
        self.order.sort_unstable();
        clicks.rows.reserve_exact(self.order.len());
        clicks.extend(&self.block, self.order.iter().map(|&(_, number)| &self.block.rows[number as usize]));
        self.wanted.end
    }
}
