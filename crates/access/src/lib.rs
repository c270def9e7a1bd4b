//! Who is calling, and what they may do. [`SignIn`] turns a secret into an [`Actor`], and [`Actor::may`] is the one
//! question that decides access. Nothing here knows a protocol.

mod actor;
pub mod attempts;
mod keys;
pub mod password;
mod reports;
mod rights;
mod secret;
mod sessions;
pub mod shares;
mod sign_in;
mod turns;

pub use actor::{Actor, Lapsed};
pub use keys::KeyCache;
pub use rights::{Action, Denied, Resource, scope_of};
pub use secret::{Token, hash_secret, new_secret, random_text};
pub use sign_in::{SignIn, SignInError};
pub use turns::{NoTurn, Turn, Turns};
