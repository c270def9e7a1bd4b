//! The operations on links. Each takes typed input, makes its own access check, and knows no protocol.

mod aliases;
mod change;
mod checks;
mod clicks;
mod create;
mod deletion;
mod error;
mod fields;
mod history;
mod owners;
mod read;
mod replace;
mod reserved;
mod search;
mod sheets;
mod utm;
mod warnings;
mod write;

use std::sync::Arc;

use firn_bus::Bus;
use firn_core::compatible::CompatibleApi;
use firn_directory::Directory;
use firn_store::Store;

pub(crate) use change::{Condition, version_tag};
pub(crate) use checks::{MAX_NOTE_CHARS, MAX_TITLE_CHARS, later_field};
pub(crate) use clicks::{Clicks, Rank};
pub(crate) use create::{Created, Idempotency, MAX_COLLISIONS, NewLink, Placement};
pub(crate) use error::LinkError;
pub(crate) use fields::{LinkFields, give_token_key};
pub(crate) use history::{LinkEvent, changes};
pub(crate) use read::{LinkFilter, LinkName};
pub(crate) use replace::{Replace, Replaced};
pub(crate) use sheets::Shortened;
pub(crate) use warnings::Warning;

use crate::audit::Audit;
use crate::codes::Codes;
use crate::destinations::{self, Destinations};
use crate::ids::minter::Minter;

#[derive(Clone, clap::Args)]
pub struct LinkSettings {
    /// Schemes that a destination may have beside http and https, with commas between, such as tel,mailto
    #[arg(long, value_name = "SCHEMES", value_delimiter = ',', value_parser = destinations::scheme)]
    pub allow_schemes: Vec<String>,
}

pub(crate) struct Links {
    pub store: Store,
    pub bus: Arc<dyn Bus>,
    pub directory: Arc<Directory>,
    pub destinations: Destinations,
    pub minter: Arc<Minter>,
    pub codes: Arc<Codes>,
    pub audit: Audit,
    /// Whether the settings name a source of countries.
    pub knows_countries: bool,
    /// Those that are on.
    pub compatible_apis: Vec<CompatibleApi>,
}
