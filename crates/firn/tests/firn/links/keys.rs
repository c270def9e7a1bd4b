use std::time::Duration;

use firn_core::UnixMillis;
use firn_runtime::auth::hash_secret;
use firn_testbed::{Answer, Backend, TestApp, eventually, on_both_stores};
use reqwest::Method;
use serde_json::json;

use super::{column, new_domain, new_url};

on_both_stores!(a_key_works_until_it_is_revoked_or_expires, a_key_held_to_a_domain_lists_nothing_else);

async fn a_key_works_until_it_is_revoked_or_expires(backend: Backend) {
    let app = TestApp::on(backend).private().start().await;
    let made = app.post("/keys", json!({ "name": "script", "scopes": ["read"] })).await.expect(201);
    let (secret, id) = (made.text_at("/key"), made.text_at("/id"));
    assert_eq!(app.with_key(&secret).get("/me").await.json["scopes"], json!(["read"]));
    let listed = app.get("/keys?limit=1000").await;
    assert!(column(&listed.json, "id").contains(&id) && !listed.text.contains(&secret));
    let stored = app.store.contents().await.unwrap();
    assert!(stored.contains(&hash_secret(&secret)) && !stored.contains(&secret), "only a hash is stored");
    app.delete(&format!("/keys/{id}")).await.expect(204);
    app.with_key(&secret).get("/me").await.expect_problem(401, "revoked");

    let soon = UnixMillis::now() + Duration::from_secs(3);
    let brief = app.with_key(
        &app.post("/keys", json!({ "name": "brief", "expires_at": soon })).await.expect(201).text_at("/key"),
    );
    let refusal = eventually("the key to expire", async || {
        Some(brief.get("/me").await).filter(|answer| answer.status != 200).ok_or(())
    })
    .await;
    refusal.expect_problem(401, "expired");
    assert!(UnixMillis::now() >= soon);
    app.post("/keys", json!({ "name": "useless", "scopes": [] })).await.expect_problem(422, "scopes");
}

async fn a_key_held_to_a_domain_lists_nothing_else(backend: Backend) {
    let (app, url) = (TestApp::start(backend).await, new_url());
    let domain = new_domain(&app).await;
    let held = app
        .with_key(&app.post("/keys", json!({ "name": "team", "domains": [domain] })).await.text_at("/key"));
    app.shorten(json!({ "url": url, "tags": ["theirs"] })).await;
    held.shorten(json!({ "url": url, "tags": ["ours"], "domain": domain, "code": "mine" })).await;
    for query in [String::new(), format!("url={url}"), "q=example".into()] {
        assert_eq!(column(&held.get(&format!("/links?{query}")).await.json, "code"), ["mine"], "{query}");
    }
    assert_eq!(held.get("/links?tag=theirs").await.json["items"], json!([]));
    assert_eq!(column(&held.get("/tags").await.json, "name"), ["ours"]);
    assert_eq!(column(&held.get("/domains").await.json, "name"), [domain]);
    let smuggled =
        held.post("/bulk", json!({ "operations": [{ "action": "create", "link": { "url": url } }] })).await;
    assert_eq!(smuggled.json["results"][0]["status"], 403);
}

#[tokio::test]
#[ignore = "needs a CQL server: run `cargo xtask test`"]
async fn on_cql_a_revocation_reaches_a_process_that_was_never_told() {
    let app = TestApp::start(Backend::Cql).await;
    let made = app.post("/keys", json!({ "name": "doomed" })).await;
    // It has a bus of its own, as if the broker were down.
    let (_process, elsewhere) = TestApp::on(Backend::Cql).launch(&app.store, &app.key);
    let elsewhere = elsewhere.with_key(&made.text_at("/key"));
    elsewhere.get("/me").await.expect(200);
    app.delete(&format!("/keys/{}", made.text_at("/id"))).await.expect(204);
    let revoked = std::time::Instant::now();
    while elsewhere.get("/me").await.status != 401 {
        assert!(revoked.elapsed() < Duration::from_secs(60));
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}

#[tokio::test]
async fn each_key_has_its_own_rate_limit() {
    let app = TestApp::on(Backend::Sqlite).flags(&["--rate-limit", "3"]).start().await;
    let busy = app.with_key(&app.post("/keys", json!({ "name": "busy" })).await.text_at("/key"));
    for _ in 0..3 {
        busy.get("/me").await.expect(200);
    }
    let refusal = busy.get("/me").await.expect_problem(429, "--rate-limit");
    assert!((1..=20).contains(&refusal.header("retry-after").parse::<u32>().unwrap()));
    app.get("/me").await.expect(200);
}

#[tokio::test]
async fn guessing_is_limited_by_address_and_locks_out_no_random_key() {
    let app = TestApp::on(Backend::Sqlite)
        .flags(&["--sign-in-limit", "3", "--trusted-proxies", "127.0.0.1"])
        .start()
        .await;
    let from = |address: &str, key: &str| {
        Answer::to(app.with_key(key).request(Method::GET, "/me").header("X-Forwarded-For", address))
    };
    let stored = app.post("/keys", json!({ "name": "script" })).await.text_at("/key");
    from("203.0.113.1", &app.key).await.expect(200);
    for address in ["203.0.113.1", "203.0.113.2"] {
        for forged in 0..3 {
            from(&format!("198.51.100.{forged}, {address}"), "guess").await.expect(401);
        }
        assert!(
            from(address, "guess")
                .await
                .expect_problem(429, "wrong API keys")
                .headers
                .contains_key("retry-after")
        );
        from(address, &stored).await.expect(200);
        let unused = app.post("/keys", json!({ "name": "new" })).await.text_at("/key");
        from(address, &unused).await.expect(200);
    }
    from("203.0.113.1", &app.key).await.expect(200);
    from("203.0.113.2", &app.key).await.expect(200);
    assert!(!app.process.output().contains("COULD BE GUESSED"));
}

#[tokio::test]
async fn only_configured_origins_may_call_from_a_page() {
    let app =
        TestApp::on(Backend::Sqlite).flags(&["--cors-origins", "https://app.example.com/"]).start().await;
    let preflight = |origin| {
        let request = app.public(Method::OPTIONS, "api/v1/links").header("Origin", origin);
        Answer::to(
            request
                .header("Access-Control-Request-Method", "PATCH")
                .header("Access-Control-Request-Headers", "authorization"),
        )
    };
    let call = |origin| Answer::to(app.request(Method::GET, "/me").header("Origin", origin));
    let allowed = "access-control-allow-origin";
    assert_eq!(
        preflight("https://app.example.com").await.expect(200).header(allowed),
        "https://app.example.com"
    );
    assert_eq!(call("https://app.example.com").await.header(allowed), "https://app.example.com");
    assert_eq!(preflight("https://other.example").await.header(allowed), "");
    // The dashboard's own requests carry an origin too, and must go through.
    assert_eq!(call("https://other.example").await.expect(200).header(allowed), "");
}

#[tokio::test]
async fn keys_and_tags_go_on_beyond_ten_thousand() {
    let app = TestApp::start(Backend::Sqlite).await;
    let db = rusqlite::Connection::open(app.store.folder().join("firn.db")).unwrap();
    let fill = "WITH RECURSIVE n(i) AS (SELECT 10000 UNION SELECT i + 1 FROM n WHERE i < 20000)
        INSERT INTO records SELECT kind, i, 1, json_object('name', '' || i) FROM n, (SELECT 'tag' AS kind UNION SELECT 'key')";
    assert_eq!(db.execute(fill, []).unwrap(), 20_002);
    app.post("/tags", json!({ "name": "newest" })).await.expect(201);
    assert_eq!(column(&app.get("/tags?cursor=19999").await.json, "name"), ["20000", "newest"]);
    let made = app.post("/keys", json!({ "name": "newest" })).await.expect(201);
    app.with_key(&made.text_at("/key")).get("/me").await.expect(200);
}
