//! What one import was asked to do, and by whom.

use std::sync::Arc;

use firn_access::{Action, Actor, Resource};
use firn_core::Link;
use firn_core::domain::HostName;
use firn_runtime::Tasks;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::domains::Domains;
use crate::links::Links;

pub(crate) struct Importer {
    pub links: Arc<Links>,
    pub domains: Domains,
    pub tasks: Tasks,
    pub is_on_cql: bool,
}

pub(crate) struct Job {
    pub importer: Arc<Importer>,
    pub actor: Actor,
    pub dry_run: bool,
    /// A row whose code is here already changes that link.
    pub update: bool,
    pub streamed: Option<Streamed>,
    pub wants_details: bool,
    /// For rows that name none.
    pub default_host: Option<HostName>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Streamed {
    Problems,
    All,
}

impl Job {
    pub(super) fn links(&self) -> &Links {
        &self.importer.links
    }

    /// Any other link is a stranger's: never a row's twin, and never described.
    pub(super) fn sees(&self, link: &Link) -> bool {
        self.actor.may(Action::ReadLinks, Resource::Link(link)).is_ok()
    }
}
