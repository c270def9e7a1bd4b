use firn_testbed::{Backend, Signal, TestApp, eventually, unique};
use reqwest::Method;
use serde_json::json;

use super::{PREVIEWER, ask, get, share};

firn_testbed::on_both_stores!(a_click_carries_what_the_visit_said, an_unknown_code_is_noted_for_its_owner);

async fn a_click_carries_what_the_visit_said(backend: Backend) {
    let app = TestApp::on(backend).flags(&["--trusted-proxies", "127.0.0.0/8"]).start().await;
    let code = app.shorten(json!({ "url": "https://example.com/?utm_source=flyer&utm_medium=print" })).await;
    let long_referrer = format!("https://news.example/{}", "x".repeat(30_000));
    let long_agent = format!("{} {}", firn_testbed::BROWSER, "x".repeat(30_000));
    for (method, query, headers) in [
        (Method::HEAD, "", &[][..]),
        (Method::GET, "", &[("user-agent", PREVIEWER)]),
        (Method::GET, "", &[("sec-purpose", "prefetch")]),
        (Method::GET, "?qr", &[("x-forwarded-for", "203.0.113.9")]),
        (Method::GET, "?utm_source=mail", &[("x-forwarded-for", "203.0.113.9")]),
        (
            Method::GET,
            "",
            &[("x-forwarded-for", "198.51.100.7"), ("referer", &long_referrer), ("user-agent", &long_agent)],
        ),
    ] {
        ask(&app, method, &format!("{code}{query}"), headers).await.expect(302);
    }
    let stats = app.await_clicks(&format!("code={code}"), 3).await;
    assert_eq!([&stats["bots"], &stats["visitors"]], [2, 2], "{stats}");
    for (dimension, value, clicks) in [
        ("source", "qr", 1),
        ("referrer", "news.example", 1),
        ("utm_source", "mail", 1),
        ("utm_source", "flyer", 2),
        ("utm_medium", "print", 3),
    ] {
        assert_eq!(share(&stats, dimension, value), clicks, "{dimension} {value} in {stats}");
    }
}

async fn an_unknown_code_is_noted_for_its_owner(backend: Backend) {
    let (app, domain) = (TestApp::start(backend).await, unique("go") + ".example");
    app.post("/domains", json!({ "name": domain })).await.expect(201);
    get(&app, "favicon.ico", &[("host", &domain)]).await;
    get(&app, "caf%C3%A9?x=1", &[("host", &domain)]).await.expect(404);
    let misses = eventually("the miss", async || {
        let misses = app.get(&format!("/stats/misses?domain={domain}")).await.text;
        if misses.contains(r#""café""#) { Ok(misses) } else { Err(misses) }
    });
    assert!(!misses.await.contains("favicon"));
}

#[tokio::test]
async fn a_drain_ships_every_click_and_leaves_no_address_on_disk() {
    let mut app = TestApp::start(Backend::Sqlite).await;
    let code = app.shorten(json!({ "url": "https://example.com/" })).await;
    for _ in 0..3 {
        app.visit(&code).await.expect(302);
    }
    app.process.signal(Signal::TERM);
    assert!(app.process.await_exit().unwrap().success());
    assert_eq!(std::fs::read_dir(app.store.folder().join("journal")).unwrap().count(), 0);
    app.restart();
    app.await_clicks(&format!("code={code}"), 3).await;
}
