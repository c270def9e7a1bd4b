use firn_testbed::{Backend, TestApp};
use serde_json::json;

use super::column;

firn_testbed::on_both_stores!(a_link_is_found_by_whatever_people_know_of_it);

async fn a_link_is_found_by_whatever_people_know_of_it(backend: Backend) {
    let app = TestApp::on(backend).private().start().await;
    app.post("/domains", json!({ "name": "go.example.org" })).await.expect(201);
    let rules = json!([{ "url": "https://apps.example.net/lunchbox", "when": { "os": ["iOS"] } }]);
    app.shorten(json!({ "url": "example.com/a", "code": "menu", "domain": "go.example.org", "title": "Café", "rules": rules })).await;
    app.shorten(json!({ "url": "example.com/b", "code": "other" })).await;
    for words in [
        "https://go.example.org/menu",
        "go.example.org/menu",
        "go.example.org",
        "lunchbox",
        "cafe",
        "CAF%C3%89",
    ] {
        assert_eq!(column(&app.get(&format!("/links?q={words}")).await.json, "code"), ["menu"], "{words}");
    }
    assert_eq!(column(&app.get(&format!("/links?q={}/other", app.base)).await.json, "code"), ["other"]);
}
