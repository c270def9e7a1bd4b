//! Records as a later version might store them. What is not understood opens nothing, and is kept.

use firn_testbed::servers::{execute_cql, tools};
use firn_testbed::{Backend, TestApp, TestStore, on_both_stores, program};
use serde_json::{Value, json};

on_both_stores!(
    an_unknown_condition_fits_nobody_and_outlives_an_edit_and_a_backup,
    an_unknown_scope_grants_nothing_and_stops_no_revocation,
    a_link_that_cannot_be_read_fails_none_of_its_neighbours,
);

/// Changes the stored JSON of links and of the registry's records.
async fn rewrite(store: &TestStore, from: &str, to: &str) {
    let Some(url) = store.url() else {
        let db = rusqlite::Connection::open(store.folder().join("firn.db")).unwrap();
        let change = |(table, column)| {
            let update =
                format!("UPDATE {table} SET {column} = replace({column}, ?1, ?2) WHERE instr({column}, ?1)");
            db.execute(&update, [from, to]).unwrap()
        };
        return assert_eq!([("links", "link"), ("records", "record")].map(change).iter().sum::<usize>(), 1);
    };
    let ([from, to], dump) = ([from, to].map(|text| text.replace('"', "\\\"")), store.dump().await.unwrap());
    let is_wanted = |row: &&str| {
        ["INSERT INTO links ", "INSERT INTO records "].iter().any(|start| row.starts_with(start))
    };
    let row = dump.lines().filter(is_wanted).find(|row| row.contains(&from)).unwrap();
    execute_cql(&url, &row.replace(&from, &to)).await.unwrap();
}

fn backup(store: &TestStore, command: &str, file: &std::path::Path) -> anyhow::Result<String> {
    let mut firn = program("firn");
    firn.arg(command).arg(file).env("FIRN_DATA_DIR", store.folder());
    tools::run(firn.envs(store.url().map(|url| ("FIRN_STORE", url))))
}

fn stored_link(store: &TestStore) -> Value {
    let db = rusqlite::Connection::open(store.folder().join("firn.db")).unwrap();
    serde_json::from_str(&db.query_row("SELECT link FROM links", [], |row| row.get::<_, String>(0)).unwrap())
        .unwrap()
}

async fn an_unknown_condition_fits_nobody_and_outlives_an_edit_and_a_backup(backend: Backend) {
    let mut app = TestApp::on(backend).private().start().await;
    let rules = json!([{ "url": "example.com/rule", "when": { "os": ["Windows"] } }]);
    app.shorten(json!({ "url": "example.com/plain", "code": "later", "rules": rules })).await;
    assert_eq!(app.visit("later").await.location(), "https://example.com/rule");
    rewrite(&app.store, r#""when":{"#, r#""when":{"weather":["rain"],"#).await;
    rewrite(&app.store, r#""rules":["#, r#""folder_of_a_later_version":"sales","rules":["#).await;
    app.restart();

    assert_eq!(app.visit("later").await.location(), "https://example.com/plain");
    assert_eq!(app.get("/links").await.expect(200).text_at("/items/0/code"), "later");
    assert!(app.get("/export").await.expect(200).text.contains("example.com/plain"));
    app.patch("/links/later", json!({ "title": "Edited" })).await.expect(200);
    assert_eq!(app.visit("later").await.location(), "https://example.com/plain");

    let (file, copy) = (app.store.folder().join("backup"), TestStore::private(Backend::Sqlite).await);
    backup(&app.store, "backup", &file).unwrap();
    backup(&copy, "restore", &file).unwrap();
    let link = stored_link(&copy);
    assert_eq!([&link["title"], &link["folder_of_a_later_version"]], ["Edited", "sales"]);
    assert_eq!(link["rules"][0]["when"], json!({ "weather": ["rain"], "os": ["Windows"] }));
    assert_eq!(link["rules"][0]["percent"], Value::Null);
}

async fn an_unknown_scope_grants_nothing_and_stops_no_revocation(backend: Backend) {
    let mut app = TestApp::on(backend).private().start().await;
    let make =
        async |scopes: Value| app.post("/keys", json!({ "name": "key", "scopes": scopes })).await.expect(201);
    let (mixed, strange, doomed) =
        (make(json!(["read", "admin"])).await, make(json!(["write"])).await, make(json!(["read"])).await);
    rewrite(&app.store, r#"["read","admin"]"#, r#"["read","audit"]"#).await;
    rewrite(&app.store, r#"["write"]"#, r#"["webhooks"]"#).await;
    app.delete(&format!("/keys/{}", doomed.text_at("/id"))).await.expect(204);
    app.with_key(&doomed.text_at("/key")).get("/me").await.expect(401);

    app.restart();
    let [mixed_key, strange_key] = [&mixed, &strange].map(|key| app.with_key(&key.text_at("/key")));
    mixed_key.get("/links").await.expect(200);
    mixed_key.post("/links", json!({ "url": "example.com" })).await.expect(403);
    strange_key.get("/links").await.expect(403);
    app.delete(&format!("/keys/{}", strange.text_at("/id"))).await.expect(204);
    strange_key.get("/links").await.expect(401);
}

async fn a_link_that_cannot_be_read_fails_none_of_its_neighbours(backend: Backend) {
    let mut app = TestApp::on(backend).private().start().await;
    for code in ["before", "odd", "after"] {
        app.shorten(json!({ "url": format!("example.com/{code}"), "code": code })).await;
        app.visit(code).await.expect(302);
    }
    app.await_clicks("", 3).await;
    rewrite(&app.store, r#""https://example.com/odd""#, r#"{"template":"https://example.com/odd"}"#).await;
    app.restart();

    app.visit("odd").await.expect(503);
    for list in ["/links", "/links?q=example", "/stats/top", "/stats/totals?codes=before,odd,after"] {
        assert_eq!(app.get(list).await.expect(200).json["items"].as_array().unwrap().len(), 2, "{list}");
    }
    assert_eq!(app.get("/stats/clicks").await.expect(200).json["items"].as_array().unwrap().len(), 3);
    let (file, copy) = (app.store.folder().join("backup"), TestStore::private(Backend::Sqlite).await);
    let complaint = backup(&app.store, "backup", &file).unwrap_err().to_string();
    assert!(complaint.contains("left out: link") && complaint.contains("odd"), "{complaint}");
    assert!(backup(&copy, "restore", &file).unwrap().contains("2 links"));
}
