//! What Firn's HTTP APIs share: how a route is declared, how a caller signs in and is admitted, how input is read, how
//! lists are paged and how errors are told.

pub mod admission;
pub mod auth;
mod description;
pub mod foreign;
mod input;
mod observe;
mod page;
pub mod problem;
pub mod proxies;
mod routes;
mod scope;
pub mod spreadsheet;

pub use auth::{SignedIn, Stranger};
pub use description::describe;
pub use firn_core::field::Field;
pub use input::{Json, MAX_JSON_BYTES, Query, announced_length, authority_of, from_value, read_body};
pub use observe::{LOG_CONTEXT, OverTls};
pub use page::{Limit, Page};
pub use problem::{Problem, ProblemBody};
pub use routes::Routes;
pub use scope::{ApiSettings, no_such_route, scope};
