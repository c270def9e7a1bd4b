use std::fs;
use std::path::Path;
use std::process::Output;

use firn_testbed::{Api, Backend, TestApp, TestStore, on_both_stores, program};
use serde_json::{Value, json};

use super::export::fill;
use super::{exported, visit_on};

on_both_stores!(a_running_servers_backup_restores_with_equal_links_and_stats_that_new_clicks_add_to);

const DOMAIN: &str = "go.example.com";

fn run(command: &str, file: &Path, store: &TestStore) -> Output {
    let mut firn = program("firn");
    firn.arg(command).arg(file).env("FIRN_DATA_DIR", store.folder());
    firn.envs(store.url().map(|url| ("FIRN_STORE", url))).output().unwrap()
}

#[track_caller]
fn succeeds(output: Output) {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[track_caller]
fn fails(output: Output, words: &str) {
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && complaint.contains(words), "{complaint}");
}

async fn seen(api: &Api) -> Vec<Value> {
    let mut answers = exported(api, "").await;
    let range = "from=2026-01-01&to=2099-01-01&interval=month";
    for path in [
        format!("/stats?{range}"),
        format!("/stats?{range}&code=007&domain={DOMAIN}"),
        format!("/stats?{range}&browser=Chrome"),
        format!("/links/007/history?domain={DOMAIN}"),
        format!("/domains/{DOMAIN}"),
        "/tags".into(),
        "/blocked-hosts".into(),
    ] {
        let mut answer = api.get(&path).await.expect(200).json;
        // It follows the clock and the retention setting.
        answer.as_object_mut().unwrap().remove("covers_from");
        answers.push(answer);
    }
    answers
}

async fn a_running_servers_backup_restores_with_equal_links_and_stats_that_new_clicks_add_to(
    backend: Backend,
) {
    let old = TestApp::start(Backend::Sqlite).await;
    fill(&old, DOMAIN).await;
    old.shorten(
        json!({"domain": DOMAIN, "code": "secret", "url": "https://example.com/s", "password": "sesame"}),
    )
    .await;
    old.post("/tags", json!({"name": "unused"})).await.expect(201);
    old.post("/blocked-hosts", json!({"name": "bad.example"})).await.expect(201);
    old.delete(&format!("/links/All?domain={DOMAIN}")).await.expect(204);
    let key =
        old.post("/keys", json!({"name": "kept", "scopes": ["admin"]})).await.expect(201).text_at("/key");
    for _ in 0..3 {
        visit_on(&old, DOMAIN, "007").await.expect(302);
    }
    old.await_clicks("", 4).await;
    let file = old.store.folder().join("backup");
    succeeds(run("backup", &file, &old.store));

    let store = TestStore::private(backend).await;
    succeeds(run("restore", &file, &store));
    fails(run("restore", &file, &store), "not empty");
    let new = TestApp::on(backend).start_on(store);
    let api = new.with_key(&key);
    assert_eq!(seen(&api).await, seen(&old).await);

    visit_on(&api, DOMAIN, "All").await.expect(410);
    let unlock = api.public(reqwest::Method::POST, "secret").header("host", DOMAIN);
    let unlock = unlock
        .header("user-agent", firn_testbed::BROWSER)
        .header("content-type", "application/x-www-form-urlencoded");
    firn_testbed::Answer::to(unlock.body("password=sesame")).await.expect(303);
    assert_eq!(visit_on(&api, DOMAIN, "once").await.location(), "https://example.com/late");
    visit_on(&api, DOMAIN, "007").await.expect(302);
    api.await_clicks(&format!("code=007&domain={DOMAIN}"), 4).await;
    assert_eq!(api.await_clicks("", 7).await["imported_clicks"], 70);
    api.shorten(json!({"url": "https://example.com/new"})).await;
}

#[tokio::test]
async fn mistakes_are_refused_before_anything_changes() {
    let (app, empty) = (TestApp::start(Backend::Sqlite).await, TestStore::private(Backend::Sqlite).await);
    let file = app.store.folder().join("backup");
    fails(run("backup", &file, &empty), "holds no Firn data");
    fails(run("backup", &app.store.folder().join("firn.db"), &app.store), "left alone");
    succeeds(run("backup", &file, &app.store));
    succeeds(run("backup", &file, &app.store));
    fails(run("restore", &file, &app.store), "in use");

    let whole = fs::read(&file).unwrap();
    fs::write(&file, &whole[..whole.len() - 1]).unwrap();
    fails(run("restore", &file, &empty), "cut short or damaged");
    assert_eq!(fs::read_dir(empty.folder()).unwrap().count(), 0);
}

#[tokio::test]
async fn a_store_that_has_seen_visits_but_holds_no_links_takes_a_backup() {
    let (old, mut new) = (TestApp::start(Backend::Sqlite).await, TestApp::start(Backend::Sqlite).await);
    for (app, clicks) in [(&old, 2), (&new, 1)] {
        app.shorten(json!({"code": "trial", "url": "https://example.com"})).await;
        for _ in 0..clicks {
            app.visit("trial").await.expect(302);
        }
        app.await_clicks("", clicks).await;
    }
    new.delete("/links/trial?purge=true").await.expect(204);
    new.process.signal(firn_testbed::Signal::TERM);
    new.process.await_exit().unwrap();

    let file = old.store.folder().join("backup");
    succeeds(run("backup", &file, &old.store));
    succeeds(run("restore", &file, &new.store));
    new.restart();
    assert_eq!(new.get("/stats").await.json["clicks"], 2);
}
