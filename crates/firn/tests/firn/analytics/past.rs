//! A report's rows stay what they were, and stay apart.

use firn_testbed::{Backend, TestApp, on_both_stores, unique};
use serde_json::json;

use super::{breakdown, link, visit};

on_both_stores!(deleting_a_link_leaves_its_tags_past_and_purging_erases_it);

async fn deleting_a_link_leaves_its_tags_past_and_purging_erases_it(backend: Backend) {
    let (app, tag) = (TestApp::start(backend).await, unique("tag"));
    let mut codes = Vec::new();
    for _ in 0..2 {
        codes.push(link(&app, json!({ "tags": [tag] })).await.text_at("/code"));
        app.visit(codes.last().unwrap()).await.expect(302);
    }
    app.await_clicks(&format!("tag={tag}"), 2).await;
    let (path, clicks) = (format!("/links/{}", codes[0]), async || {
        app.get(&format!("/stats?tag={tag}")).await.json["clicks"].clone()
    });
    app.delete(&path).await.expect(204);
    assert_eq!(clicks().await, 2);
    assert_eq!(app.get(&format!("/links?tag={tag}")).await.json["items"].as_array().unwrap().len(), 1);
    assert_eq!(app.get(&format!("{path}?with_deleted=true")).await.json["deleted"], true);
    app.delete(&format!("{path}?purge=true")).await.expect(204);
    assert_eq!(clicks().await, 1);
}

#[tokio::test]
async fn a_value_that_reads_like_a_built_in_row_keeps_a_row_of_its_own() {
    let app = TestApp::start(Backend::Sqlite).await;
    let rules = json!([{ "name": "default", "url": "example.com/b", "when": { "query": { "utm_medium": "other" } } }]);
    let code = link(&app, json!({ "rules": rules })).await.text_at("/code");
    for query in ["?utm_medium=other", "?utm_medium=other", ""] {
        visit(&app, &format!("{code}{query}"), &[]).await.expect(302);
    }
    let stats = app.await_clicks("", 3).await;
    assert_eq!(breakdown(&stats, "utm_medium"), r#""other"=2, unknown=1"#);
    assert_eq!(breakdown(&stats, "variant"), r#""default"=2, default=1"#);
    assert_eq!(app.get("/stats?utm_medium=%22other%22").await.json["clicks"], 2);
}
