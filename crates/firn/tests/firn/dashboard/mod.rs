//! The web app, and `firn demo`.

mod demo;
mod files;
mod in_browser;
