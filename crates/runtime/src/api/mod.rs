//! The conventions of the HTTP API: how input is read, how lists are paged and how errors are told.

mod description;
mod field;
mod input;
mod page;
pub mod problem;

pub use description::describe;
pub use field::Field;
pub use input::{Json, MAX_JSON_BYTES, Query, announced_length, from_value};
pub use page::{Limit, Page};
pub use problem::{Problem, ProblemBody};
