use firn_testbed::servers::{execute_cql, tools};
use firn_testbed::{Answer, Api, Backend, TestApp, TestStore, eventually, on_both_stores, program};
use reqwest::Method;
use serde_json::json;

on_both_stores!(a_list_is_loaded_replaced_backed_up_and_removed);

async fn load(api: &Api, hosts: impl Into<reqwest::Body>) -> Answer {
    Answer::to(api.request(Method::PUT, "/block-lists/feed").body(hosts)).await
}

async fn a_list_is_loaded_replaced_backed_up_and_removed(backend: Backend) {
    let app = TestApp::on(backend).private().start().await;
    for code in ["7", "8"] {
        app.shorten(json!({ "url": format!("https://www.bad-{code}.example/"), "code": code })).await;
        app.visit(code).await.expect(302);
    }
    let file = app.store.folder().join("feed.txt");
    let hosts: String = (0..20_000).map(|n| format!("0.0.0.0 bad-{n}.example\r\n")).collect();
    std::fs::write(&file, format!("\u{feff}# a feed\r\n{hosts}https://fine.example/page\r\n")).unwrap();
    let said = app.run(&["blocked", "load", file.to_str().unwrap()]);
    assert!(
        said.contains("blocks: 20,000") && said.contains("line 20002: https://fine.example/page"),
        "{said}"
    );
    assert_ne!(app.visit("7").await.status, 302);
    app.post("/links", json!({ "url": "bad-19999.example" })).await.expect_problem(422, "blocked");
    app.shorten(json!({ "url": "fine.example/page" })).await;
    app.delete("/blocked-hosts/bad-7.example").await.expect_problem(404, "on the block list feed");

    assert_eq!(load(&app, "bad-8.example").await.expect(200).json["hosts"], 1);
    app.visit("7").await.expect(302);
    load(&app, "<html>Not found</html>").await.expect_problem(422, "names no host");
    assert_ne!(app.visit("8").await.status, 302);

    let (backup, restored) = (app.store.folder().join("backup"), TestStore::private(Backend::Sqlite).await);
    let mut save = program("firn");
    save.arg("backup").arg(&backup).env("FIRN_DATA_DIR", app.store.folder());
    tools::run(save.envs(app.store.url().map(|url| ("FIRN_STORE", url)))).unwrap();
    tools::run(program("firn").arg("restore").arg(&backup).env("FIRN_DATA_DIR", restored.folder())).unwrap();
    let copy = TestApp::on(Backend::Sqlite).start_on(restored);
    assert_eq!(copy.get("/links/8").await.json["blocked"], true);

    assert!(app.run(&["blocked", "lists"]).contains("feed"));
    app.run(&["blocked", "unload", "feed"]);
    app.visit("8").await.expect(302);
    app.delete("/block-lists/feed").await.expect(404);
}

#[tokio::test]
#[ignore = "needs a CQL server: run `cargo xtask test`"]
async fn on_cql_changes_reach_a_process_that_was_never_told_before_and_after_an_upgrade() {
    let store = TestStore::private(Backend::Cql).await;
    let url = store.url().unwrap();
    execute_cql(&url, "UPDATE schema_versions SET usable_from = 1 WHERE version = 2").await.unwrap();
    let app = TestApp::on(Backend::Cql).start_on(store);
    // It has a bus of its own, as if the broker were down. Listing the domains makes it look for changes now.
    let (_process, elsewhere) = TestApp::on(Backend::Cql).launch(&app.store, &app.key);
    let is_blocked = async |code: &str| {
        elsewhere.get("/domains").await.expect(200);
        elsewhere.get(&format!("/links/{code}")).await.json["blocked"] == true
    };
    for code in ["old", "single", "listed"] {
        app.shorten(json!({ "url": format!("{code}.example"), "code": code })).await;
    }

    // The first release writes no change log.
    let record = r#"{"name":"old.example","created_at":"2026-01-01T00:00:00Z"}"#;
    let insert = format!(
        "INSERT INTO records (kind, name, revision, record) VALUES ('blocked_host', 'old.example', 1, '{record}')"
    );
    execute_cql(&url, &insert).await.unwrap();
    assert!(is_blocked("old").await);
    load(&app, "listed.example").await.expect_problem(409, "firn migrate --finish");

    firn_store::scylla::finish_upgrade(&url.parse().unwrap()).await.unwrap();
    assert!(!is_blocked("single").await);
    app.post("/blocked-hosts", json!({ "name": "single.example" })).await.expect(201);
    assert!(is_blocked("single").await);
    app.delete("/blocked-hosts/single.example").await.expect(204);
    assert!(!is_blocked("single").await && is_blocked("old").await);
    load(&app, "listed.example").await.expect(200);
    let link =
        async || (elsewhere.get("/links/listed").await.json["blocked"] == true).then_some(()).ok_or(());
    eventually("the timer to find the list", link).await;
}
