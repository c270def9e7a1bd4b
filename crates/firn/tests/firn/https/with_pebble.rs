//! Certificates from a real ACME authority.

use std::time::Duration;

use firn_testbed::servers::{Pebble, free_port, loopback, tools};
use firn_testbed::{Answer, Api, AppBuilder, Backend, Signal, TestApp, eventually};
use reqwest::Method;
use serde_json::json;

use super::{DAYS_90, OWN, await_certificate, client, on_host, shakes_hands};

fn server(pebble: &Pebble, backend: Backend, [plain, secure]: [u16; 2]) -> AppBuilder {
    TestApp::on(backend)
        .private()
        .flags(&["--https", &format!("{OWN}:{secure}"), "--acme-email", "admin@example.com"])
        .flags(&["--listen", &loopback(plain).to_string(), "--https-listen", &loopback(secure).to_string()])
        .flags(&["--acme-directory", &pebble.directory(), "--acme-ca", pebble.authority().to_str().unwrap()])
}

async fn over_https(pebble: &Pebble, port: u16, key: &str) -> Api {
    let api = client(&format!("https://{OWN}:{port}"), key, pebble.root.as_bytes());
    eventually("the first certificate", async || shakes_hands(&api).await).await;
    api
}

async fn start(pebble: &Pebble, backend: Backend, flags: &[&str]) -> (TestApp, Api) {
    let app = server(pebble, backend, [pebble.http_port, pebble.tls_port]).flags(flags).start().await;
    let api = over_https(pebble, pebble.tls_port, &app.key).await;
    (app, api)
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Pebble: run `cargo xtask test`"]
async fn on_sqlite_each_domain_gets_one_certificate() {
    each_domain_gets_one_certificate(Backend::Sqlite).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Pebble and a CQL server: run `cargo xtask test`"]
async fn on_cql_each_domain_gets_one_certificate() {
    each_domain_gets_one_certificate(Backend::Cql).await;
}

async fn each_domain_gets_one_certificate(backend: Backend) {
    let mut pebble = Pebble::start(DAYS_90).await.unwrap();
    let (mut app, api) = start(&pebble, backend, &[]).await;
    let longest = format!("{:a<8192}", "https://example.com/");
    let made = api.post("/links", json!({ "url": longest, "code": "long" })).await.expect(201);
    assert_eq!(made.text_at("/short_url"), format!("{}/long", api.base));
    assert_eq!(api.visit("long").await.expect(302).location(), longest);

    assert_eq!(app.visit("long").await.expect(302).location(), longest, "the plain port takes one hop");
    for path in ["app", "app/domains?a=b", "api/v1/links", "api/docs"] {
        assert_eq!(app.visit(path).await.expect(308).location(), format!("{}/{path}", api.base));
    }
    app.post("/links", json!({ "url": "https://example.com/" })).await.expect(308);
    app.visit("apple").await.expect(404);
    app.visit(".well-known/acme-challenge/guess").await.expect(404);

    let (later, stranger) = (on_host(&api, "later.example.test"), on_host(&api, "stranger.example.test"));
    assert!(shakes_hands(&later).await.is_err() && shakes_hands(&stranger).await.is_err());
    let added = api.post("/domains", json!({ "name": "later.example.test" })).await.expect(201);
    assert_eq!(added.json["certificate"], json!({ "state": "pending", "expires_at": null, "detail": null }));
    let elsewhere = api.post("/domains", json!({ "name": "bit.ly" })).await.expect(201);
    assert!(elsewhere.json["certificate"].is_null());
    let certificate = await_certificate(&api, "later.example.test", "valid").await;
    api.shorten(
        json!({ "url": "https://example.com/later", "code": "long", "domain": "later.example.test" }),
    )
    .await;
    assert_eq!(later.visit("long").await.expect(302).location(), "https://example.com/later");
    api.await_clicks("", 3).await;

    pebble.process.signal(Signal::STOP);
    app.restart();
    later.visit("long").await.expect(302);
    assert_eq!(api.get("/domains/later.example.test").await.json["certificate"], certificate);
    pebble.process.signal(Signal::CONT);
    api.post("/domains", json!({ "name": "last.example.test" })).await.expect(201);
    await_certificate(&api, "last.example.test", "valid").await;
    assert!(shakes_hands(&stranger).await.is_err());
    assert_eq!(pebble.orders(), 3, "{}", pebble.process.output());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Pebble: run `cargo xtask test`"]
async fn http_2_redirects_on_each_domain_and_takes_a_pages_writes() {
    let pebble = Pebble::start(DAYS_90).await.unwrap();
    let ((app, api), other) = (start(&pebble, Backend::Sqlite, &[]).await, "other.example.test");
    api.post("/domains", json!({ "name": other })).await.expect(201);
    api.shorten(json!({ "url": "https://example.com/other", "code": "two", "domain": other })).await;
    await_certificate(&api, other, "valid").await;
    let root = app.store.folder().join("root.pem");
    std::fs::write(&root, &pebble.root).unwrap();
    let curl = |path: &str, more: &[&str]| {
        let (mut curl, site) = (tools::command("curl").unwrap(), format!("{other}:{}", pebble.tls_port));
        curl.args([
            "-sS",
            "--http2",
            "--noproxy",
            "*",
            "--resolve",
            &format!("{site}:127.0.0.1"),
            "-o",
            "/dev/null",
        ]);
        curl.args(["-w", "%{http_version} %{http_code} %{redirect_url}", "--cacert"]).arg(&root);
        tools::run(curl.args(more).arg(format!("https://{site}/{path}"))).unwrap()
    };
    assert_eq!(curl("two", &[]), "2 302 https://example.com/other");
    let sign_in = |origin: &str| {
        let body = r#"{"email": "nobody@example.com", "password": "not the password"}"#;
        curl("api/v1/sessions", &["-H", &format!("Origin: {origin}"), "-d", body])
    };
    assert_eq!(sign_in(&on_host(&api, other).base), "2 401 ");
    assert_eq!(sign_in("https://elsewhere.example"), "2 403 ");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Pebble: run `cargo xtask test`"]
async fn a_certificate_is_renewed_before_it_expires() {
    let pebble = Pebble::start(Duration::from_secs(45)).await.unwrap();
    let (_app, api) = start(&pebble, Backend::Sqlite, &[]).await;
    let first = await_certificate(&api, OWN, "valid").await;
    // Every look is a handshake, which an expired certificate would fail.
    eventually("a renewal", async || {
        let now = api.get(&format!("/domains/{OWN}")).await.json["certificate"].take();
        assert_eq!(now["state"], "valid", "{now}");
        if now["expires_at"].as_str() > first["expires_at"].as_str() { Ok(()) } else { Err(now) }
    })
    .await;
    assert!(
        pebble.process.output().contains("renewal-info") || pebble.process.output().contains("renewalInfo")
    );
    assert_eq!(pebble.orders(), 2);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Pebble: run `cargo xtask test`"]
async fn a_failed_validation_says_what_is_wrong_and_is_tried_again_within_the_limits() {
    let (pebble, ops) = (Pebble::start(DAYS_90).await.unwrap(), loopback(free_port()).to_string());
    let (mut app, api) = start(&pebble, Backend::Sqlite, &["--ops-listen", &ops]).await;
    let retry = async |name: &str| api.post(&format!("/domains/{name}/certificate"), json!({})).await;
    for name in ["mended.example.test", "lost.example.test"] {
        pebble.misdirect(name, true).await.unwrap();
        api.post("/domains", json!({ "name": name })).await.expect(201);
        let detail = await_certificate(&api, name, "failed").await["detail"].take();
        let says = |words: &str| detail.as_str().unwrap().contains(words);
        assert!(says(&format!("could not reach port 80 of {name}")) && says("127.0.0.99"), "{detail}");
    }
    let metrics = Answer::to(app.http.request(Method::GET, format!("http://{ops}/metrics"))).await.text;
    let metric = |name: &str| -> f64 {
        let line = metrics.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        line.unwrap_or_else(|| panic!("no {name} in {metrics}")).parse().unwrap()
    };
    assert_eq!(
        [r#"firn_certificates{state="failed"}"#, r#"firn_certificates{state="valid"}"#].map(metric),
        [2.0, 1.0]
    );
    assert!(metric("firn_certificates_life_left_ratio") > 0.99);
    assert_eq!((metric("firn_certificates_time_left_seconds") / 86_400.0).round(), 90.0);

    pebble.misdirect("mended.example.test", false).await.unwrap();
    assert_eq!(retry("mended.example.test").await.expect(202).json["certificate"]["state"], "pending");
    assert!(await_certificate(&api, "mended.example.test", "valid").await["detail"].is_null());

    for _ in 0..4 {
        retry("lost.example.test").await.expect(202);
        await_certificate(&api, "lost.example.test", "failed").await;
    }
    app.restart();
    retry("lost.example.test").await.expect_problem(429, "allow the next try at");
    assert_eq!(pebble.orders(), 1 + 2 + 5);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Pebble and a CQL server: run `cargo xtask test`"]
async fn on_cql_two_servers_share_each_order_and_either_proves_it() {
    let (pebble, port) = (Pebble::start(DAYS_90).await.unwrap(), free_port());
    let (app, api) = start(&pebble, Backend::Cql, &[]).await;
    let folder = tempfile::tempdir().unwrap();
    // The authority never reaches this one.
    let second = server(&pebble, Backend::Cql, [free_port(), port])
        .variable("FIRN_DATA_DIR", folder.path().to_str().unwrap());
    let _second = second.launch(&app.store, &app.key);
    let second = over_https(&pebble, port, &app.key).await;
    second.post("/domains", json!({ "name": "both.example.test" })).await.expect(201);
    let certificate = await_certificate(&second, "both.example.test", "valid").await;
    assert_eq!(await_certificate(&api, "both.example.test", "valid").await, certificate);
    assert_eq!(pebble.orders(), 2);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Pebble and Chromium: run `cargo xtask test`"]
async fn in_browser_the_dashboard_leads_to_a_certificate() {
    let pebble = Pebble::start(DAYS_90).await.unwrap();
    let (_app, api) = start(&pebble, Backend::Sqlite, &[]).await;
    crate::dashboard::in_browser::playwright("https", |command| {
        command.arg("https.spec").env("FIRN_TEST_DNS", pebble.dns_control());
        // With no name in the handshake, the server presents its own certificate.
        command.env("FIRN_TEST_URL", on_host(&api, "127.0.0.1").base).env("FIRN_TEST_KEY", &api.key)
    });
}
