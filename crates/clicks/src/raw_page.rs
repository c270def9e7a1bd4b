//! A page of raw clicks: a block, and the number of the flush that stored each row. Those numbers put the feed in order.
//!
//! They are in the block's note, counted from the run's first flush. A run of one flush needs no note.

use firn_core::stats::wire::{Put, Reader};
use firn_core::stats::{Block, Row};

use crate::Result;
use crate::manifest::{Flushes, Run};

pub(crate) struct RawPage {
    pub block: Block,
    pub flushes: Vec<i64>,
}

impl RawPage {
    pub fn encode<'a>(
        block: &Block,
        rows: impl IntoIterator<Item = (&'a Row, i64)>,
        (first, last): Flushes,
    ) -> Vec<u8> {
        let mut note = Vec::new();
        let noted = rows.into_iter().map(|(row, flush)| {
            if first < last {
                note.put_number((flush - first) as u64);
            }
            *row
        });
        let rows: Vec<_> = noted.collect();
        block.encode_noted(&rows, &note)
    }

    /// The first release drops a run's numbers, or a page's note, whenever it rewrites them. What is left then decides.
    pub fn decode(packed: &[u8], run: &Run) -> Result<Self> {
        let (block, (first, last)) = (Block::decode(packed)?, run.flushes);
        let mut flushes = vec![first; block.rows.len()];
        let mut note = Reader(block.note());
        for flush in flushes.iter_mut().take(note.0.len()) {
            *flush = first.saturating_add_unsigned(note.number()?).min(last);
        }
        Ok(Self { block, flushes })
    }

    pub fn rows(&self) -> impl Iterator<Item = (&Row, i64)> {
        self.block.rows.iter().zip(self.flushes.iter().copied())
    }
}
