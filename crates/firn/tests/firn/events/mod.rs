//! What flows out of Firn and back: the feed, webhooks, conversions and shared reports.

mod backups;
mod chats;
mod commands;
mod conversions;
mod failures;
mod feed;
mod shares;
mod stripe;
mod webhooks;

use firn_testbed::servers::Receiver;
use firn_testbed::{Answer, Api, AppBuilder, Backend, TestApp, eventually, unique};
use serde_json::{Value, json};

/// Private, since every server on a keyspace sends the events of all its webhooks.
fn calling_loopback(backend: Backend) -> AppBuilder {
    TestApp::on(backend).private().flags(&["--outbound-allow", "127.0.0.1"])
}

/// Answers with the admin key in a workspace of its own.
async fn workspace(app: &TestApp) -> Api {
    app.within(&app.post("/workspaces", json!({ "name": unique("team") })).await.expect(201).text_at("/name"))
}

/// Answers with the webhook's path below the API.
async fn subscribe(api: &Api, receiver: &Receiver, mut fields: Value) -> String {
    fields["url"] = receiver.url().into();
    format!("/webhooks/{}", api.post("/webhooks", fields).await.expect(201).text_at("/id"))
}

/// Waits for at least so many events.
async fn events(receiver: &Receiver, count: usize) -> Vec<Value> {
    eventually(&format!("{count} events"), async || {
        Some(receiver.events()).filter(|all| all.len() >= count).ok_or(receiver.requests())
    })
    .await
}

/// Each as its type and its link's code.
fn told(events: &[Value]) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap_or("?").to_owned();
    events.iter().map(|event| format!("{} {}", text(&event["type"]), text(&event["data"]["code"]))).collect()
}

async fn shorten(api: &Api, code: &str) {
    api.shorten(json!({ "url": "https://example.com/", "code": code })).await;
}

async fn tracked_link(api: &Api, mut fields: Value) -> String {
    (fields["url"], fields["track_conversions"]) = ("https://example.com/".into(), true.into());
    api.shorten(fields).await
}

/// Visits the link, and answers with the token.
async fn click(api: &Api, path: &str) -> String {
    api.visit(path).await.location().split_once("firn_click=").unwrap().1.into()
}

async fn convert(api: &Api, body: Value) -> Answer {
    api.post("/stats/conversions", body).await
}

/// To the end. Answers with the clicks and the cursor.
async fn read_feed(api: &Api, query: &str, mut cursor: String) -> (Vec<Value>, String) {
    let mut clicks = Vec::new();
    loop {
        let page = api.get(&format!("/stats/feed?{query}&cursor={cursor}")).await.expect(200);
        clicks.extend(page.json["items"].as_array().unwrap().clone());
        cursor = page.text_at("/next_cursor");
        if page.json["has_more"] == false {
            return (clicks, cursor);
        }
    }
}
