use std::fs;
use std::path::Path;

use firn_testbed::servers::{TestBroker, tools};
use firn_testbed::{Answer, Api, AppBuilder, Backend, TestApp, TestStore, on_both_stores, program};
use reqwest::Method;
use serde_json::{Value, json};

use super::{read_json, versions};

on_both_stores!(
    an_earlier_store_opens_whole,
    an_earlier_backup_is_restored_whole,
    an_upgrade_indexes_what_the_first_release_did_not
);

/// Everything in `earlier` is in `now`, which may have gained fields.
fn holds(now: &Value, earlier: &Value) -> bool {
    match (now, earlier) {
        (Value::Object(now), Value::Object(earlier)) => {
            earlier.iter().all(|(field, value)| now.get(field).is_some_and(|now| holds(now, value)))
        }
        (Value::Array(now), Value::Array(earlier)) => {
            now.len() == earlier.len() && now.iter().zip(earlier).all(|(a, b)| holds(a, b))
        }
        _ => now == earlier,
    }
}

fn as_recorded(backend: Backend, record: &Value) -> AppBuilder {
    TestApp::on(backend).flags(
        &record["flags"].as_array().unwrap().iter().map(|flag| flag.as_str().unwrap()).collect::<Vec<_>>(),
    )
}

async fn answers_hold(api: &Api, answers: &Value) {
    for (question, earlier) in answers.as_object().unwrap() {
        let now = api.get(question).await.expect(200).json;
        assert!(holds(&now, earlier), "{question} was {earlier}, and is now {now}");
    }
}

async fn answers_as_recorded(app: &TestApp, record: &Value) {
    let reader = app.with_key(record["key"].as_str().unwrap());
    assert_eq!(reader.get("/me").await.json["name"], "reports");
    answers_hold(app, &record["answers"]).await;
    for (workspace, answers) in record["workspaces"].as_object().into_iter().flatten() {
        answers_hold(&app.within(workspace), answers).await;
    }
    if let Some(sign_in) = record.get("sign_in") {
        Answer::to(app.public(Method::POST, "api/v1/sessions").json(sign_in)).await.expect(201);
    }
    app.visit("gone").await.expect(410);
    assert_eq!(app.visit("once").await.location(), "https://example.com/late");
    let unlock = app
        .public(Method::POST, "secret")
        .header("User-Agent", firn_testbed::BROWSER)
        .body("password=open+sesame");
    assert_eq!(Answer::to(unlock).await.location(), "https://example.com/secret");

    app.shorten(json!({ "url": "example.com/new", "strategy": "counter" })).await;
    app.patch("/links/spring", json!({ "title": "Edited since" })).await.expect(200);
    app.visit("SPRING").await.expect(302);
    app.await_clicks("code=spring", 3).await;

    let listed = app.get("/keys").await.text_at("/items/0/id");
    app.delete(&format!("/keys/{listed}")).await.expect(204);
    reader.get("/me").await.expect(401);
}

async fn sqlite_of(version: &Path) -> TestStore {
    let store = TestStore::private(Backend::Sqlite).await;
    for file in ["firn.db", "clicks.db"] {
        fs::write(store.folder().join(file), fs::read(version.join(file)).unwrap()).unwrap();
    }
    store
}

async fn an_earlier_store_opens_whole(backend: Backend) {
    for version in versions() {
        let (store, record) = if backend == Backend::Sqlite {
            (sqlite_of(&version).await, "sqlite.json")
        } else {
            let store = TestStore::from_dump(&fs::read_to_string(version.join("keyspace.cql")).unwrap())
                .await
                .unwrap();
            tools::run(program("firn").args(["migrate", "--store", &store.url().unwrap()])).unwrap();
            (store, "cql.json")
        };
        let record = read_json(&version.join(record));
        answers_as_recorded(&as_recorded(backend, &record).start_on(store), &record).await;
    }
}

/// The first release kept a deleted link's tags in the link alone, so the copy is given one there.
async fn an_upgrade_indexes_what_the_first_release_did_not(backend: Backend) {
    let version = versions().into_iter().find(|version| version.ends_with("format-1")).unwrap();
    let (untagged, tagged) = (r#""deleted":true"#, r#""tags":["past"],"deleted":true"#);
    let store = if backend == Backend::Sqlite {
        let store = sqlite_of(&version).await;
        let db = rusqlite::Connection::open(store.folder().join("firn.db")).unwrap();
        db.execute("UPDATE links SET link = replace(link, ?, ?)", [untagged, tagged]).unwrap();
        store
    } else {
        let [untagged, tagged] = [untagged, tagged].map(|json| json.replace('"', "\\\""));
        let dump = fs::read_to_string(version.join("keyspace.cql")).unwrap().replace(&untagged, &tagged);
        let store = TestStore::from_dump(&dump).await.unwrap();
        for step in [&["migrate"][..], &["migrate", "--finish"]] {
            tools::run(program("firn").args(step).args(["--store", &store.url().unwrap()])).unwrap();
        }
        store
    };
    let app = as_recorded(backend, &read_json(&version.join("sqlite.json"))).start_on(store);
    assert_eq!(
        app.store
            .open()
            .await
            .links
            .tagged_with_deleted(&firn_core::Workspace::DEFAULT, "past")
            .await
            .unwrap()
            .len(),
        1
    );
    for words in ["fruhling", "ios"] {
        assert_eq!(app.get(&format!("/links?q={words}")).await.text_at("/items/0/code"), "spring");
    }
}

async fn an_earlier_backup_is_restored_whole(backend: Backend) {
    for version in versions() {
        let (store, record) = (TestStore::private(backend).await, read_json(&version.join("sqlite.json")));
        let mut restore = program("firn");
        restore.arg("restore").arg(version.join("backup")).env("FIRN_DATA_DIR", store.folder());
        tools::run(restore.envs(store.url().map(|url| ("FIRN_STORE", url)))).unwrap();
        answers_as_recorded(&as_recorded(backend, &record).start_on(store), &record).await;
    }
}

#[tokio::test]
async fn earlier_clicks_are_in_the_feed_with_ids_that_last() {
    for version in versions() {
        let record = read_json(&version.join("sqlite.json"));
        let mut app = as_recorded(Backend::Sqlite, &record).start_on(sqlite_of(&version).await);
        let ids = |lines: String| {
            let id = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["id"].to_string();
            let mut ids: Vec<_> = lines.lines().map(id).collect();
            ids.sort();
            ids
        };
        let mut first = ids(app.run(&["clicks"]));
        app.restart();
        assert_eq!(ids(app.run(&["clicks"])), first);
        first.dedup();
        let kept = app.get("/stats/clicks?format=csv").await.text.lines().count() - 1;
        assert!(kept > 0 && first.len() == kept, "{} of {kept}", first.len());
    }
}

#[tokio::test]
async fn a_server_on_sqlite_finishes_the_upgrade_by_itself() {
    let app = TestApp::on(Backend::Sqlite).start_on(sqlite_of(&versions()[0]).await);
    let db = rusqlite::Connection::open(app.store.folder().join("firn.db")).unwrap();
    let latest = "SELECT version, usable_from FROM schema_versions ORDER BY version DESC";
    let (version, usable_from): (u32, u32) = db.query_row(latest, [], |row| row.try_into()).unwrap();
    assert!(version > 1 && usable_from == version, "{version} is usable from {usable_from}");
}

#[tokio::test]
async fn an_earlier_journal_is_recovered() {
    for version in versions() {
        let store = sqlite_of(&version).await;
        let journal = store.folder().join("journal");
        fs::create_dir(&journal).unwrap();
        for segment in fs::read_dir(version.join("journal")).unwrap().flatten() {
            fs::write(journal.join(segment.file_name()), fs::read(segment.path()).unwrap()).unwrap();
        }
        let app = as_recorded(Backend::Sqlite, &read_json(&version.join("sqlite.json"))).start_on(store);
        app.await_clicks("code=waiting", 1).await;
    }
}

#[tokio::test]
#[ignore = "needs RabbitMQ: run `cargo xtask test`"]
async fn on_amqp_an_earlier_queued_batch_is_counted() {
    for version in versions() {
        let (broker, record) = (TestBroker::shared(), read_json(&version.join("sqlite.json")));
        let app = as_recorded(Backend::Sqlite, &record)
            .variable("FIRN_BROKER", &broker.url())
            .start_on(sqlite_of(&version).await);
        broker.inject("clicks", &fs::read(version.join("three-clicks.batch")).unwrap()).await.unwrap();
        app.await_clicks("code=waiting", 3).await;
    }
}
