//! How the app's files are served.

use firn_testbed::{Answer, Backend, TestApp};
use reqwest::Method;
use serde_json::json;
use url::Url;

/// What the page at `path` loads, as a browser at `base` would resolve it.
async fn files_of(app: &TestApp, base: &str, path: &str) -> Vec<String> {
    let page = app.visit(path).await.expect(200);
    let address = Url::parse(&format!("{base}/{path}")).unwrap();
    let named = page.text.split('"').filter(|part| part.contains("assets/"));
    named.map(|name| address.join(name).unwrap().into()).collect()
}

#[tokio::test]
async fn every_address_of_the_app_finds_its_files_even_below_a_proxys_path() {
    let app = TestApp::start(Backend::Sqlite).await;
    let base = "https://example.com/short";
    let files = files_of(&app, base, "app").await;
    for path in ["app/", "app/analytics?range=7d", "app/no/such/page"] {
        assert_eq!(files_of(&app, base, path).await, files, "{path}");
    }
    assert!(files.iter().any(|file| file.ends_with("/main.js")), "{files:?}");
    for file in files {
        let answer = app.visit(file.strip_prefix("https://example.com/short/").unwrap()).await.expect(200);
        let ending = file.rsplit('.').next().unwrap().replace("js", "javascript");
        assert!(answer.header("content-type").contains(&ending), "{file}");
        assert!(answer.header("cache-control").contains("immutable"), "{file}");
    }
}

#[tokio::test]
async fn a_browser_keeps_only_what_cannot_go_stale() {
    let app = TestApp::start(Backend::Sqlite).await;
    let page = app.visit("app").await.expect(200);
    assert_eq!(page.header("cache-control"), "no-cache");
    assert!(page.header("content-security-policy").starts_with("default-src 'none'; script-src 'self';"));
    for (tag, status) in
        [(page.header("etag"), 304), (&format!("W/{}", page.header("etag")), 304), ("\"old\"", 200)]
    {
        Answer::to(app.public(Method::GET, "app").header("if-none-match", tag)).await.expect(status);
    }
    assert_eq!(
        app.visit("app/assets/another-version/main.js").await.expect(200).header("cache-control"),
        "no-store"
    );
    app.visit("app/assets/another-version/missing.js").await.expect(404);
    Answer::to(app.public(Method::POST, "app")).await.expect(405);
}

#[tokio::test]
async fn a_code_that_begins_like_the_app_still_redirects() {
    let app = TestApp::start(Backend::Sqlite).await;
    for code in ["apple", "app-store", "apps/ios"] {
        app.shorten(json!({ "url": "https://example.com/", "code": code })).await;
        assert_eq!(app.visit(code).await.expect(302).location(), "https://example.com/");
    }
}
