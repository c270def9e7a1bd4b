//! Firn's vocabulary and its decisions. Nothing here does I/O, and time is an argument.

pub mod agent;
pub mod audit;
pub mod base62;
pub mod block_list;
pub mod code;
pub mod compatible;
pub mod conversion;
pub mod country;
pub mod destination;
pub mod domain;
pub mod error;
pub mod field;
pub mod id;
pub mod image;
pub mod key;
pub mod link;
pub mod person;
pub mod platform;
pub mod prefix;
pub mod rule;
pub mod share;
pub mod snowflake;
pub mod stats;
pub mod template;
pub mod time;
pub mod visit;
pub mod webhook;
pub mod workspace;

pub use code::Code;
pub use destination::Destination;
pub use domain::Domain;
pub use id::Id;
pub use link::{Link, LinkKey};
pub use time::UnixMillis;
pub use workspace::Workspace;
