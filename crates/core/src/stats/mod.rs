//! Statistics: clicks in blocks, the rollups that sum them, and the calendar that reports show them in.

mod block;
mod calendar;
mod dimension;
mod quarter;
mod rollup;
mod shard;
pub mod sites;
mod terms;
mod visitors;
pub mod wire;

pub use block::{Block, Click, InternedClick, Kind, Row};
pub use calendar::{Interval, MAX_POINTS, Point, TooManyPoints, hours_of_week, series};
pub use dimension::{DIMENSIONS, Dimension, Filter, OTHER};
pub use quarter::Quarter;
pub use rollup::{MAX_VALUES, Rollup, Share, Tally};
pub use shard::Shard;
pub use terms::TermId;
pub use visitors::{EXACT_VISITORS, Visitors};
