//! Mints IDs, for links and for callers over HTTP and gRPC.

pub(crate) mod desk;
mod keeper;
pub(crate) mod minter;
mod rows;
mod service;
mod settings;

pub use desk::MAX_BATCH;
pub use keeper::start_minter;
pub use minter::Minter;
pub use service::Ids;
pub use settings::{IdSettings, LayoutSettings, WorkerId};

pub use crate::api::ids::{Minted, openapi};
pub use crate::api::workers::Worker;
