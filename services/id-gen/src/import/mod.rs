//! Stores the links of a file that has been surveyed, through the operations on links. Every step can be repeated, so
//! importing a file again finishes an import that was interrupted.

mod batch;
mod claim;
mod error;
mod job;
mod placement;
mod row;
mod run;
mod tally;
mod uncoded;

pub(crate) use error::ImportError;
pub(crate) use job::{Importer, Job, Streamed};
pub(crate) use run::Message;
