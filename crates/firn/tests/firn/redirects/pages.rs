use firn_testbed::{Backend, TestApp};
use reqwest::Method;
use serde_json::json;

use super::{FUTURE, ask};

#[tokio::test]
async fn a_preview_shows_where_a_link_goes_unless_that_is_a_secret() {
    let app = TestApp::start(Backend::Sqlite).await;
    let rules = json!([{ "name": "b", "url": "https://example.com/other", "percent": 50 }]);
    let open = app.shorten(json!({ "url": "https://example.com/own", "rules": rules })).await;
    let page = app.visit(&format!("-/preview/{open}")).await.expect(200).text;
    for part in
        ["https://example.com/own", "https://example.com/other", &format!(r#"href="{}/{open}""#, app.base)]
    {
        assert!(page.contains(part), "{part} is not in {page}");
    }
    for (field, value, status) in
        [("password", json!("sesame"), 200), ("max_clicks", json!(1), 200), ("starts_at", json!(FUTURE), 404)]
    {
        let code = app.shorten(json!({ "url": "https://example.com/secret", field: value })).await;
        for _ in 0..2 {
            assert!(!app.visit(&format!("-/preview/{code}")).await.expect(status).text.contains("secret"));
        }
    }
    // Clicks are shipped in order, so a preview that had been counted would show with this visit.
    app.visit(&open).await.expect(302);
    app.await_clicks("", 1).await;
}

#[tokio::test]
async fn markup_stays_text_on_every_page() {
    const MARKUP: &str = "<script>alert(1)</script>";
    const ENCODED: &str = "%22%3E%3Cscript%3Ealert(1)%3C/script%3E";
    let app = TestApp::on(Backend::Sqlite).flags(&["--allow-schemes", "notes"]).start().await;
    // Nothing in the opaque path of an app's URL is percent-encoded.
    let link = json!({ "url": format!("notes:\"'>{MARKUP}"), "title": MARKUP, "tags": [MARKUP], "forward_path": true });
    let code = app.shorten(link).await;
    let locked = app.shorten(json!({ "url": "example.com", "password": MARKUP, "forward_path": true })).await;
    for (path, status) in [
        (format!("-/preview/{code}/{ENCODED}"), 200),
        (format!("{locked}/{ENCODED}?{ENCODED}"), 200),
        (format!("-/preview/{ENCODED}"), 404),
        (ENCODED.into(), 404),
        (String::new(), 200),
    ] {
        let page = app.visit(&path).await.expect(status);
        assert!(!page.text.contains("<script"), "{}", page.text);
        assert!(page.header("content-security-policy").starts_with("default-src 'none'; style-src 'nonce-"));
    }
    assert!(app.visit(&format!("-/preview/{code}")).await.text.contains("&lt;script&gt;"));
}

#[tokio::test]
async fn a_mistaken_api_path_gets_a_problem_and_not_a_page() {
    let app = TestApp::start(Backend::Sqlite).await;
    ask(&app, Method::POST, "api/links", &[]).await.expect_problem(404, "/api/docs");
}
