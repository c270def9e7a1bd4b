//! Who is calling, and what they may do. [`SignIn`] turns a secret into an [`Actor`], and [`Actor::may`] is the one
//! question that decides access. Nothing here knows a protocol.

mod actor;
pub mod attempts;
mod keys;
pub mod password;
mod secret;
mod sign_in;
mod turns;

pub use actor::{Action, Actor, Denied, Lapsed, Resource};
pub use keys::KeyCache;
pub use secret::{hash_secret, new_secret};
pub use sign_in::{SignIn, SignInError};
pub use turns::{NoTurn, Turn, Turns};
