//! The real programs, driven as their users drive them.

#![allow(clippy::unwrap_used)]

mod analytics;
mod clients;
mod cluster;
mod dashboard;
mod events;
mod formats;
mod https;
mod ids;
mod links;
mod marketing;
mod people;
mod redirects;
mod server;
mod transfer;
