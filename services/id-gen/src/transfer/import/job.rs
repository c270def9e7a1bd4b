//! What one import was asked to do, and by whom.

use std::sync::Arc;

use firn_runtime::auth::Caller;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::links::Links;

pub(super) struct Job {
    pub links: Arc<Links>,
    pub caller: Caller,
    pub dry_run: bool,
    pub streamed: Option<Streamed>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Streamed {
    Problems,
    All,
}
