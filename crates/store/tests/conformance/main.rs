//! One suite that both stores pass.

#![allow(clippy::unwrap_used)]

mod backup;
mod clicks;
mod codes;
mod links;
mod registry;
mod retention;
mod usage;
mod workers;
