//! The decisions of the core, with no I/O.

#![allow(clippy::unwrap_used)]

mod agent;
mod snowflake;
mod stats;
mod visit;
mod vocabulary;
