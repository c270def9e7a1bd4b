//! The write side's API, and its commands.

mod access;
mod bad_input;
mod block_lists;
mod bulk;
mod command_input;
mod commands;
mod directory;
mod keys;
mod lifecycle;
mod lists;
mod once;
pub mod qr;
mod search;
mod warnings;

use firn_testbed::{Api, unique};
use serde_json::{Value, json};

/// Registers a domain that is the test's own, and answers with its name.
async fn new_domain(api: &Api) -> String {
    api.post("/domains", json!({ "name": format!("{}.example", unique("go")) }))
        .await
        .expect(201)
        .text_at("/name")
}

fn new_url() -> String {
    format!("https://example.com/{}", unique("page"))
}

/// One field of each item of a list.
fn column(page: &Value, field: &str) -> Vec<String> {
    page["items"].as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}
