//! What cannot work is refused, and what is probably a mistake is warned of.

use firn_testbed::{Backend, TestApp};
use serde_json::{Value, json};

fn rule(when: Value, percent: Option<u8>) -> Value {
    json!({ "url": "https://example.com/rule", "when": when, "percent": percent })
}

#[tokio::test]
async fn a_doubtful_link_is_made_with_a_warning_that_the_command_shows() {
    let app = TestApp::start(Backend::Sqlite).await;
    app.shorten(json!({ "url": "example.com", "code": "menu" })).await;
    for (mut link, expected) in [
        (json!({}), &[][..]),
        (json!({ "url": "https://archive.example/2020/https://example.com/?to=https://example.org" }), &[]),
        (json!({ "code": "Menu" }), &["similar_code"]),
        (json!({ "expires_at": "2020-01-01T00:00:00Z" }), &["expired"]),
        (json!({ "url": "https://example.com/a https://example.com/b" }), &["several_urls"]),
        (json!({ "rules": [rule(json!({}), Some(50)), rule(json!({}), Some(50))] }), &["shares"]),
        (
            json!({ "rules": [rule(json!({ "language": ["de"] }), None), rule(json!({ "language": ["de-AT"] }), None)] }),
            &["unreachable"],
        ),
        (json!({ "rules": [rule(json!({ "country": ["AT"] }), None)] }), &["no_countries"]),
    ] {
        link.as_object_mut().unwrap().entry("url").or_insert("example.com".into());
        let made = app.post("/links", link.clone()).await.expect(201).json;
        let codes: Vec<_> =
            made["warnings"].as_array().into_iter().flatten().map(|warning| &warning["code"]).collect();
        assert_eq!(codes, expected, "{link}");
    }
    let output = app.command(&["shorten", "example.com", "--code", "MENU"]).output().unwrap();
    assert!(output.status.success() && String::from_utf8(output.stderr).unwrap().starts_with("warning: /"));
}

#[tokio::test]
async fn what_no_visitor_could_fit_or_reach_is_refused_or_corrected() {
    let app = TestApp::start(Backend::Sqlite).await;
    let with =
        async |when| app.post("/links", json!({ "url": "example.com", "rules": [rule(when, None)] })).await;
    assert_eq!(with(json!({ "country": ["uk"] })).await.json["rules"][0]["when"]["country"], json!(["GB"]));
    with(json!({ "country": ["XX"] })).await.expect_problem(422, "no country");
    with(json!({ "language": ["German"] })).await.expect_problem(422, "language");
    app.post("/links", json!({ "url": "http://http://example.com" })).await.expect_problem(422, "twice");
    app.post("/links", json!({ "url": "example.com", "max_clicks": -1 }))
        .await
        .expect_problem(422, "a whole number");

    let rules = json!([{ "name": "rule-2", "url": "example.com/a", "percent": 5 }, { "url": "example.com/b", "percent": 5 }]);
    assert_eq!(
        app.post("/links", json!({ "url": "example.com", "rules": rules })).await.text_at("/rules/1/name"),
        "rule-3"
    );
}
