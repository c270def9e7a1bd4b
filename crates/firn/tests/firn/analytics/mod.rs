//! Statistics, as a user of the API and of `firn stats` sees them.

mod files;
mod lists;
mod past;
mod places;
mod ranges;
mod retention;
mod visits;

use firn_core::stats::{Block, Click};
use firn_core::{Domain, UnixMillis};
use firn_store::clicks::Batch;
use firn_testbed::{Answer, BROWSER, TestApp};
use reqwest::Method;
use serde_json::{Value, json};

/// Creates a link with these fields and a URL, and answers with it.
async fn link(app: &TestApp, mut fields: Value) -> Answer {
    fields.as_object_mut().unwrap().entry("url").or_insert("https://example.com/".into());
    app.post("/links", fields).await.expect(201)
}

/// A new domain, so that a test has figures of its own on a shared store.
async fn domain(app: &TestApp) -> String {
    let name = firn_testbed::unique("stats") + ".example";
    app.post("/domains", json!({ "name": name })).await.expect(201);
    name
}

/// As a person, unless the headers name another agent.
async fn visit(app: &TestApp, path: &str, headers: &[(&str, &str)]) -> Answer {
    let agent = headers.iter().all(|(name, _)| *name != "user-agent").then_some(&("user-agent", BROWSER));
    let request = app.public(Method::GET, path);
    Answer::to(
        headers
            .iter()
            .chain(agent)
            .fold(request, |request, (name, value)| request.header(*name, value.as_bytes())),
    )
    .await
}

/// Puts clicks of the past straight into the store, on a link of the default domain.
async fn record_past(app: &TestApp, link: &Answer, times: &[&str]) {
    let (mut clicks, link) = (Block::default(), link.text_at("/id").parse().unwrap());
    for time in times {
        let (at, domain) = (time.parse().unwrap(), &Domain::Default);
        clicks.push(&Click { at, link, domain, bot: false, visitor: None, values: Default::default() });
    }
    let batch = Batch { id: rand::random(), clicks, remember_until: UnixMillis::now() };
    app.store.open().await.clicks.record(batch).await.unwrap();
}

/// A list of objects as `first=second, …`.
fn pairs(list: &Value, first: &str, second: &str) -> String {
    let pair = |item: &Value| format!("{}={}", item[first].as_str().unwrap(), item[second]);
    list.as_array().unwrap().iter().map(pair).collect::<Vec<_>>().join(", ")
}

fn breakdown(stats: &Value, dimension: &str) -> String {
    pairs(&stats["breakdowns"][dimension], "value", "clicks")
}
