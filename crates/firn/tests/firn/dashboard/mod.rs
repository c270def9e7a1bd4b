//! The web app, and `firn demo`.

mod demo;
mod files;
pub mod in_browser;
