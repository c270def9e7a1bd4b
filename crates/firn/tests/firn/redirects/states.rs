use std::time::Duration;

use firn_core::UnixMillis;
use firn_testbed::{Backend, TestApp, eventually, unique};
use serde_json::json;

use super::{FUTURE, PAST, destination_of, edit, share};

firn_testbed::on_both_stores!(
    a_link_that_is_not_active_is_refused_or_falls_back,
    blocking_a_host_stops_the_cached_links_to_it,
);

const FALLBACK: &str = "https://example.com/fallback";

async fn a_link_that_is_not_active_is_refused_or_falls_back(backend: Backend) {
    let app = TestApp::start(backend).await;
    for (fields, status) in [
        (json!({ "starts_at": FUTURE }), 404),
        (json!({ "expires_at": PAST }), 410),
        (json!({ "disabled": true }), 410),
    ] {
        let code = app.shorten(json!({ "url": "https://example.com/secret" })).await;
        edit(&app, &code, fields).await;
        let page = app.visit(&code).await.expect(status);
        assert!(page.header("content-type").starts_with("text/html") && !page.text.contains("secret"));

        edit(&app, &code, json!({ "fallback_url": FALLBACK })).await;
        assert_eq!(destination_of(&app, &code).await, FALLBACK);
        assert_eq!(share(&app.await_clicks(&format!("code={code}"), 1).await, "variant", "fallback"), 1);

        app.delete(&format!("/links/{code}")).await.expect(204);
        app.visit(&code).await.expect(410);
    }
}

#[tokio::test]
async fn a_cached_link_starts_and_expires_on_time() {
    let app = TestApp::start(Backend::Sqlite).await;
    let soon = UnixMillis::now() + Duration::from_secs(2);
    let starting = app.shorten(json!({ "url": "https://example.com/", "starts_at": soon })).await;
    let expiring = app.shorten(json!({ "url": "https://example.com/", "expires_at": soon })).await;
    eventually("the moment", async || {
        let before = UnixMillis::now();
        let statuses = [app.visit(&starting).await.status, app.visit(&expiring).await.status];
        if UnixMillis::now() < soon {
            assert_eq!(statuses, [404, 302]);
        }
        (before >= soon).then(|| assert_eq!(statuses, [302, 410])).ok_or(())
    })
    .await;
}

async fn blocking_a_host_stops_the_cached_links_to_it(backend: Backend) {
    let (app, host) = (TestApp::start(backend).await, unique("bad") + ".example");
    let url = format!("https://WWW.{host}/login");
    let rules = json!([{ "name": "cloaked", "url": url, "when": { "os": ["Android"] } }]);
    let codes = [
        app.shorten(json!({ "url": url, "fallback_url": FALLBACK })).await,
        app.shorten(json!({ "url": "https://example.com/", "rules": rules })).await,
        app.shorten(json!({ "url": format!("https://not{host}/") })).await,
    ];
    let check = async |expected: [u16; 3]| {
        for (code, status) in codes.iter().zip(expected) {
            app.visit(code).await.expect(status);
        }
    };
    // With another host blocked, the links have passed a list before this one.
    app.post("/blocked-hosts", json!({ "name": format!("other.{host}") })).await.expect(201);
    check([302, 302, 302]).await;
    app.post("/blocked-hosts", json!({ "name": host })).await.expect(201);
    check([410, 410, 302]).await;
    app.visit(&format!("-/preview/{}", codes[0])).await.expect(410);
    app.delete(&format!("/blocked-hosts/{host}")).await.expect(204);
    check([302, 302, 302]).await;
}
