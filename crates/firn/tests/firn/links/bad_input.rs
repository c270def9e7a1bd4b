use firn_testbed::{Answer, Backend, TestApp};
use reqwest::Method;
use serde_json::{Value, json};

fn with(field: &str, value: Value) -> Value {
    json!({ "url": "https://example.com/", field: value })
}

fn rule(rule: Value) -> Value {
    with("rules", json!([{ "name": "first", "url": "https://example.com/1" }, rule]))
}

#[tokio::test]
async fn a_bad_value_is_a_422_that_names_its_field_and_cause_and_stores_nothing() {
    let app = TestApp::on(Backend::Sqlite).flags(&["--public-url", "https://go.example.com"]).start().await;
    let url = "https://example.com/";
    for (body, field, cause) in [
        (json!({}), "url", "required"),
        (json!([url]), "body", "JSON object"),
        (with("url", json!(7)), "url", "expected a string"),
        (with("url", json!("not a url")), "url", "not a URL"),
        (with("url", json!("javascript:alert(1)")), "url", "never allowed"),
        (with("url", json!("tel:+1-202-555-0142")), "url", "--allow-schemes tel"),
        (with("url", json!("https://me:secret@example.com/")), "url", "user name"),
        (with("url", json!(format!("{url}{}", "a".repeat(8173)))), "url", "8192 bytes"),
        (json!({ "url": "https://go.example.com/loop", "code": "loop" }), "url", "itself"),
        (json!({ "url": "http://GO.example.com./LOOP/?a", "code": "loop" }), "url", "itself"),
        (
            json!({ "url": "https://go.example.com/loop/on", "code": "loop", "forward_path": true }),
            "url",
            "itself",
        ),
        (
            json!({ "url": url, "code": "loop", "fallback_url": "go.example.com/loop" }),
            "fallback_url",
            "itself",
        ),
        (with("colour", json!("red")), "colour", "unknown field"),
        (with("code", json!("promo?lang=de")), "code", "'?'"),
        (with("code", json!("healthz")), "code", "server's own"),
        (with("code", json!("a".repeat(101))), "code", "100 characters"),
        (json!({ "url": url, "code": "a", "strategy": "random" }), "strategy", "not both"),
        (with("strategy", json!("lucky")), "strategy", "snowflake"),
        (with("domain", json!("nowhere.example")), "domain", "not registered"),
        (with("title", json!("é".repeat(1001))), "title", "1000 characters"),
        (with("tags", (0..51).map(|n| n.to_string()).collect()), "tags", "50 tags"),
        (with("tags", json!(["a".repeat(101)])), "tags", "100 characters"),
        (with("tags", json!(["a\r\nb"])), "tags", "line break"),
        (with("expires_at", json!("tomorrow")), "expires_at", "RFC 3339"),
        (
            json!({ "url": url, "starts_at": "2030-01-02T00:00:00Z", "expires_at": "2030-01-01T00:00:00Z" }),
            "expires_at",
            "after starts_at",
        ),
        (with("max_clicks", json!(0)), "max_clicks", "from 1"),
        (with("redirect_status", json!(303)), "redirect_status", "301, 302, 307 or 308"),
        (with("password", json!("")), "password", "null removes it"),
        (json!({ "url": url, "reuse": true, "max_clicks": 1 }), "reuse", "never shared"),
        (with("rules", (0..51).map(|_| json!({ "url": url })).collect()), "rules", "50 rules"),
        (rule(json!({ "url": "data:text/html,x" })), "rules[1].url", "never allowed"),
        (rule(json!({ "name": "b" })), "rules[1].url", "required"),
        (rule(json!({ "url": url, "name": "first" })), "rules[1].name", "another rule"),
        (rule(json!({ "url": url, "percent": 101 })), "rules[1].percent", "0 to 100"),
        (rule(json!({ "url": url, "when": { "os": ["BeOS"] } })), "rules[1].when.os[0]", "iOS"),
        (
            rule(json!({ "url": url, "when": { "country": ["Austria"] } })),
            "rules[1].when.country",
            "two letters",
        ),
        (
            rule(json!({ "url": url, "when": { "weather": "rain" } })),
            "rules[1].when.weather",
            "unknown field",
        ),
    ] {
        let problem = app.post("/links", body).await.expect_problem(422, cause);
        assert_eq!(problem.json["field"], field, "{}", problem.text);
        assert!(problem.text_at("/detail").starts_with(field));
    }
    assert_eq!(app.get("/links").await.json, json!({ "items": [], "next_cursor": null }));
}

#[tokio::test]
async fn a_refused_edit_changes_nothing() {
    let app = TestApp::start(Backend::Sqlite).await;
    let made = app.post("/links", with("code", json!("kept"))).await;
    app.patch("/links/kept", json!({ "title": "x", "url": null }))
        .await
        .expect_problem(422, "url: a link cannot be without");
    app.patch("/links/kept", json!({ "title": "x", "code": "moved" }))
        .await
        .expect_problem(422, "code: this never changes");
    app.patch("/links/kept", json!({ "title": "x", "url": format!("{}/kept", app.base) }))
        .await
        .expect_problem(422, "itself");
    assert_eq!(app.get("/links/kept").await.json, made.json);
}

#[tokio::test]
async fn a_request_that_cannot_be_read_is_told_why() {
    let app = TestApp::start(Backend::Sqlite).await;
    let send = |body: String| Answer::to(app.request(Method::POST, "/links").body(body));
    send(r#"{"url": "https://example.com/",}"#.into()).await.expect_problem(400, "line 1 column 32");
    send("url=https://example.com/".into()).await.expect_problem(400, "not JSON");
    send(with("title", json!("a".repeat(1 << 20))).to_string()).await.expect_problem(413, "1 MiB");
    send(format!("\u{feff}{}\r\n", with("title", json!("as Notepad saves it")))).await.expect(201);

    app.get("/links?limit=1001").await.expect_problem(422, "limit: a page holds from 1 to 1000");
    app.get("/links?cursor=sideways").await.expect_problem(422, "cursor");
    app.get("/links?tags=a").await.expect_problem(422, "tags: unknown field");
    app.get("/links/%00").await.expect_problem(404, "no link");
    app.get("/lynx").await.expect_problem(404, "/api/docs");
    let wrong_method = Answer::to(app.request(Method::PUT, "/links")).await.expect_problem(405, "PUT");
    assert_eq!(wrong_method.header("allow"), "POST, GET");
}

#[tokio::test]
async fn an_allowed_scheme_and_the_longest_url_come_back_whole() {
    let app = TestApp::on(Backend::Sqlite).flags(&["--allow-schemes", "TEL,market://"]).start().await;
    for url in [
        "tel:+1-202-555-0142",
        "market://details?id=com.example.notes",
        &format!("https://example.com/{}", "a".repeat(8172)),
    ] {
        assert_eq!(app.visit(&app.shorten(json!({ "url": url })).await).await.location(), url);
    }
}
