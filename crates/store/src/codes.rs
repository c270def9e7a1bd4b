//! What the `counter` and `pool` strategies share between processes. Both are a few records of the registry, and
//! a process owns numbers or codes only once its conditional write is confirmed, so a crash can only waste some.

use std::ops::Range;

use firn_core::Code;
use serde::{Deserialize, Serialize};

use crate::registry::{Record, Registry, Stored};
use crate::{Result, Swap};

/// The central counter.
#[derive(Clone, Serialize, Deserialize)]
pub struct Counter {
    /// Of the permutation that hides the numbers' order.
    pub key: [u8; 32],
    /// The first number that nobody has reserved.
    pub next: u64,
}

impl Counter {
    const NAME: &str = "counter";

    /// With a new key.
    pub fn starting_at(next: u64) -> Self {
        Self { key: rand::random(), next }
    }

    pub async fn read(registry: &Registry) -> Result<Option<Stored<Self>>> {
        registry.get(Self::NAME).await
    }

    /// Numbers that nobody else gets, and their key.
    pub async fn reserve(registry: &Registry, count: u64) -> Result<([u8; 32], Range<u64>)> {
        loop {
            let stored = Self::read(registry).await?;
            let revision = stored.as_ref().map(|stored| stored.revision);
            let Self { key, next: first } =
                stored.map_or_else(|| Self::starting_at(0), |stored| stored.record);
            if registry.put(revision, &Self { key, next: first + count }).await? == Swap::Done {
                return Ok((key, first..first + count));
            }
        }
    }
}

impl Record for Counter {
    const KIND: &'static str = "code_counter";
    fn name(&self) -> String {
        Self::NAME.into()
    }
}

/// One of the pool's few places for a block of free codes. It is emptied and filled again, never removed, since a
/// queue that deletes as it goes would pile up tombstones on CQL.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Shelf {
    pub number: u8,
    pub codes: Vec<Code>,
}

impl Shelf {
    pub async fn read(registry: &Registry, number: u8) -> Result<Option<Stored<Self>>> {
        registry.get(&number.to_string()).await
    }

    /// Takes the whole block, unless someone else has changed the shelf since it was read.
    pub async fn claim(registry: &Registry, shelf: Stored<Self>) -> Result<Option<Vec<Code>>> {
        let emptied = Self { number: shelf.record.number, codes: Vec::new() };
        let outcome = registry.put(Some(shelf.revision), &emptied).await?;
        Ok((outcome == Swap::Done).then_some(shelf.record.codes))
    }
}

impl Record for Shelf {
    const KIND: &'static str = "code_shelf";
    fn name(&self) -> String {
        self.number.to_string()
    }
}
