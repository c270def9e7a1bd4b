use std::fs;

use firn_testbed::{Backend, TestApp};
use serde_json::{Value, json};

use super::{counts, exported, fixture};

#[tokio::test]
async fn every_products_file_is_imported_and_verified_without_counting_a_click() {
    let app = TestApp::start(Backend::Sqlite).await;
    for entry in fs::read_dir(fixture("")).unwrap() {
        let (path, domain) = (entry.unwrap().path(), super::own_domain());
        let printed = app.run(&["import", path.to_str().unwrap(), "--domain", &domain, "--verify", "--json"]);
        let report: Value = serde_json::from_str(&printed).unwrap();
        let [right, others] =
            ["right", "not_checked"].map(|kind| report["verification"][kind].as_u64().unwrap());
        assert_eq!(right + others, counts(&report)[0], "{path:?}: {report}");
        assert_eq!(exported(&app, &format!("domain={domain}")).await.len() as u64, right + others);
    }
    let code = app.shorten(json!({"url": "https://example.com"})).await;
    app.visit(&code).await.expect(302);
    assert_eq!(app.await_clicks("", 1).await["bots"], 0);
}

#[tokio::test]
async fn verifying_finds_a_link_that_no_longer_leads_there() {
    let (app, file) = (TestApp::start(Backend::Sqlite).await, fixture("yourls.csv"));
    let arguments = ["import", file.to_str().unwrap(), "--verify"];
    assert!(app.run(&arguments).contains("3 right, 0 wrong"));
    app.patch("/links/Docs", json!({"disabled": true})).await.expect(200);
    let output = app.command(&arguments).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(!output.status.success() && printed.contains("/Docs answers 410"), "{printed}");
}

#[tokio::test]
async fn the_mapping_names_each_new_link_and_a_rejected_row_fails_the_command() {
    let (app, folder) = (TestApp::start(Backend::Sqlite).await, tempfile::tempdir().unwrap());
    let (file, mapping) = (folder.path().join("links.csv"), folder.path().join("mapping.csv"));
    fs::write(&file, "Alt;Ziel\nold.example/a;example.com/a\n;example.com/b\n=cmd;example.com/c\n").unwrap();
    let arguments = ["import", file.to_str().unwrap(), "--mapping", mapping.to_str().unwrap()];
    assert!(app.run_failing(&arguments).contains("--column url="));
    assert!(!mapping.exists());

    let mut command = app.command(&arguments);
    let output = command.args(["--column", "url=Ziel", "--column", "short_url=1"]).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(!output.status.success() && printed.starts_with("line 4 (=cmd): rejected: code"), "{printed}");
    let generated = app.get("/links?url=example.com/b").await.text_at("/items/0/short_url");
    let mapping = fs::read_to_string(mapping).unwrap();
    let lines: Vec<_> = mapping.lines().collect();
    assert_eq!(lines[1], "2,old.example/a,https://old.example/a,https://example.com/a,created,");
    assert_eq!(lines[2], format!("3,,{generated},https://example.com/b,created,"));
    assert!(lines[3].starts_with("4,'=cmd,,,rejected,"), "{mapping}");
}

#[tokio::test]
async fn an_export_to_a_file_takes_its_format_from_the_name_and_can_be_piped_back_in() {
    let (app, folder) = (TestApp::start(Backend::Sqlite).await, tempfile::tempdir().unwrap());
    app.shorten(json!({"url": "https://example.com"})).await;
    let file = folder.path().join("links.jsonl");
    app.run(&["export", "--output", file.to_str().unwrap()]);
    assert!(fs::read_to_string(&file).unwrap().starts_with("{\"id\":"));
    let output =
        app.command(&["import", "-", "--json"]).stdin(fs::File::open(file).unwrap()).output().unwrap();
    assert_eq!(counts(&serde_json::from_slice(&output.stdout).unwrap()), [0, 1, 0, 0, 0]);
}
