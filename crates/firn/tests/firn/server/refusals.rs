use std::fs;
use std::process::Command;

use firn_testbed::{Backend, Process, Signal, TestApp};
use serde_json::json;

use super::serve;

/// What a server says as it refuses to start.
#[track_caller]
fn refusal(command: &mut Command) -> String {
    let mut process = Process::spawn(command).unwrap();
    assert!(!process.await_exit().unwrap().success());
    let output = process.output();
    assert!(!output.contains("panicked"), "{output}");
    output
}

#[tokio::test]
async fn a_port_or_a_data_folder_in_use_is_named_and_its_server_is_unharmed() {
    let app = TestApp::start(Backend::Sqlite).await;
    let code = app.shorten(json!({ "url": "https://example.com/" })).await;
    let (elsewhere, address) = (tempfile::tempdir().unwrap(), app.base.trim_start_matches("http://"));

    let said = refusal(serve(elsewhere.path()).args(["--listen", address]));
    assert!(said.contains(&format!("cannot listen on {address}")) && said.contains("in use"), "{said}");
    let said = refusal(&mut serve(app.store.folder()));
    assert!(
        said.contains(&format!("{} is in use by another Firn server", app.store.folder().display())),
        "{said}"
    );
    app.visit(&code).await.expect(302);
}

#[test]
fn a_data_folder_that_cannot_be_written_is_named() {
    // Permissions do not bind root, but nobody can make a folder inside a file.
    let file = tempfile::NamedTempFile::new().unwrap();
    let folder = file.path().join("data");
    let said = refusal(&mut serve(&folder));
    assert!(said.contains(&format!("cannot write to the data folder {}", folder.display())), "{said}");
}

#[tokio::test]
async fn data_from_a_newer_version_is_refused_unchanged_unless_it_says_that_this_one_may_use_it() {
    let mut app = TestApp::start(Backend::Sqlite).await;
    let code = app.shorten(json!({ "url": "https://example.com/" })).await;
    app.process.signal(Signal::TERM);
    app.process.await_exit().unwrap();
    let file = app.store.folder().join("firn.db");
    let run = |script| rusqlite::Connection::open(&file).unwrap().execute_batch(script).unwrap();

    run("PRAGMA user_version = 99; INSERT INTO schema_versions VALUES (99, 98)");
    let before = fs::read(&file).unwrap();
    let said = refusal(&mut serve(app.store.folder()));
    assert!(said.contains("firn.db was written by a newer version of Firn"), "{said}");
    assert_eq!(fs::read(&file).unwrap(), before);

    run("UPDATE schema_versions SET usable_from = 1");
    app.restart();
    app.visit(&code).await.expect(302);
}

#[test]
fn a_file_that_is_no_database_is_named_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (file, text) = (folder.path().join("firn.db"), "someone's notes\n".repeat(100));
    fs::write(&file, &text).unwrap();
    let said = refusal(&mut serve(folder.path()));
    assert!(said.contains("firn.db") && said.contains("not a database"), "{said}");
    assert_eq!(fs::read_to_string(file).unwrap(), text);
}

#[test]
fn all_bad_settings_are_reported_together_without_their_values() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = serve(&folder.path().join("data"));
    command.args([
        "--listen",
        "nowhere",
        "--store",
        "scylla://user:hunter2@host",
        "--allow-schemes",
        "javascript",
    ]);
    command.envs([
        ("FIRN_WORKERS", "0"),
        ("FIRN_TRUSTED_PROXIES", "10.0.0.0/99"),
        ("FIRN_ADMIN_KEY_FILE", "/no/such/file"),
    ]);
    let said = refusal(&mut command);
    for named in [
        "--listen",
        "--store",
        "--allow-schemes",
        "FIRN_WORKERS",
        "10.0.0.0/99",
        "FIRN_ADMIN_KEY_FILE: cannot read /no/such/file",
    ] {
        assert!(said.contains(named), "{named} is not in {said}");
    }
    assert!(!said.contains("hunter2"), "{said}");
    assert!(!folder.path().join("data").exists());
}
