//! Generated codes.

use std::sync::Arc;

use firn_core::code::Strategy;
use firn_core::{Code, Id};
use firn_runtime::{Context, Problem};

#[derive(Clone, clap::Args)]
pub struct CodeSettings {}

/// What kind of code a link is to get.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CodeKind {
    /// By `--code-strategy`.
    Default,
    By(Strategy),
    /// 12 random characters, for a link with a password or a click limit.
    Unguessable,
}

pub struct Codes {}

impl Codes {
    pub async fn start(_context: &Context, _settings: &CodeSettings) -> anyhow::Result<Arc<Self>> {
        Ok(Arc::new(Self {}))
    }

    /// A code for the link `id`. If the insert finds it taken, the caller asks again with a new ID, and `collisions`
    /// says how often that has happened to this link.
    pub async fn propose(&self, _kind: CodeKind, id: Id, _collisions: u32) -> Result<Code, Problem> {
        id.base62().parse().map_err(|error| Problem::internal(&error))
    }
}
