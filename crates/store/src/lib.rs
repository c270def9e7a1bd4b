//! The stores. Each subject is a trait that SQLite and ScyllaDB both implement, and one conformance suite holds
//! them to the same answers. The traits ask only for what CQL does well: no joins, no offsets, conditional writes.

pub mod audit;
pub mod backup;
pub mod clicks;
pub mod codes;
pub mod conversions;
pub mod document;
mod error;
mod groups;
pub mod links;
pub mod registry;
pub mod retention;
mod salvage;
pub mod scylla;
pub mod sqlite;
mod telemetry;
pub mod topology;
pub mod usage;
pub mod webhooks;
pub mod workers;

use std::sync::Arc;

pub use error::{BoxError, OpenError, Result, StoreError};

#[derive(Clone)]
pub struct Store {
    pub links: Arc<dyn links::LinkStore>,
    pub registry: registry::Registry,
    pub usage: Arc<dyn usage::UsageStore>,
    pub workers: Arc<dyn workers::WorkerStore>,
    pub clicks: Arc<dyn clicks::ClickStore>,
}

/// The outcome of a write that was conditional on what the caller had read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum Swap {
    Done,
    /// Someone else wrote first. Read again.
    Stale,
}

impl Swap {
    pub fn done_if(applied: bool) -> Self {
        if applied { Self::Done } else { Self::Stale }
    }
}
