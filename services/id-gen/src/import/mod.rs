//! Stores the links of a file that has been surveyed, through the operations on links. Every step can be repeated, so
//! importing a file again finishes an import that was interrupted.

mod aliases;
mod batch;
mod claim;
mod error;
mod job;
mod notes;
mod placement;
mod receipts;
mod roots;
mod row;
mod run;
mod tally;
mod totals;
mod uncoded;
mod update;

pub(crate) use error::ImportError;
pub(crate) use job::{Importer, Job, Streamed};
pub(crate) use run::Message;
pub(crate) use tally::Line;
