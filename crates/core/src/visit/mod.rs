//! What a visit is answered with: which link a path means, whether it is open, and where this visitor goes.

pub mod location;
pub mod query;
mod rules;
mod spelling;
mod target;

pub use rules::{Visitor, first_language, negotiate};
pub use spelling::{Match, Reading, Spelling, decoded, readings, spellings};
pub use target::{Choice, Closed, Target};
