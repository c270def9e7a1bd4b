//! The commands take what people have at hand, and fail in a way that scripts can read.

use firn_testbed::{Backend, Signal, TestApp};
use serde_json::{Value, json};

#[tokio::test]
async fn a_key_for_one_domain_uses_that_domain_and_any_command_takes_a_short_url() {
    let (app, folder) = (TestApp::start(Backend::Sqlite).await, tempfile::tempdir().unwrap());
    app.run(&["domains", "add", "go.example.com"]);
    let key = app.run(&["keys", "create", "held", "--domain", "go.example.com"]);
    let held = |arguments: &[&str]| app.run(&[arguments, &["--api-key", key.trim()]].concat());
    assert_eq!(
        held(&["shorten", "example.com/menu", "--code", "café/1"]),
        "https://go.example.com/caf%C3%A9/1\n"
    );
    let file = folder.path().join("links.csv");
    std::fs::write(&file, "code,url\np1,example.com/p1\n").unwrap();
    held(&["import", file.to_str().unwrap()]);
    assert!(held(&["links", "show", "p1"]).contains("https://go.example.com/p1"));
    assert!(held(&["stats", "p1", "--from", "7d"]).contains("Clicks"));

    let own = app.run(&["shorten", "example.com/own"]);
    for (link, page) in [("https://go.example.com/caf%C3%A9/1", "menu"), (own.trim(), "own")] {
        assert!(app.run(&["links", "show", link]).contains(&format!("example.com/{page}")));
        for command in [
            &["stats"][..],
            &["links", "qr"],
            &["links", "history"],
            &["links", "delete"],
            &["links", "delete", "--purge"],
        ] {
            app.run(&[command, &[link]].concat());
        }
    }
}

#[tokio::test]
async fn bulk_takes_any_number_of_operations_and_a_tag_comes_off_any_number_of_links() {
    let (app, file) = (TestApp::start(Backend::Sqlite).await, tempfile::NamedTempFile::new().unwrap());
    let create =
        |n| json!({ "action": "create", "link": { "url": format!("example.com/{n}"), "tags": [".."] } });
    std::fs::write(&file, json!((0..1001).map(create).collect::<Vec<_>>()).to_string()).unwrap();
    let answer: Value =
        serde_json::from_str(&app.run(&["links", "bulk", file.path().to_str().unwrap(), "--json"])).unwrap();
    assert_eq!(answer["results"][1000]["link"]["url"], "https://example.com/1000");
    app.run(&["links", "remove-tag", ".."]);
    assert_eq!(app.get("/links?tag=..").await.json["items"], json!([]));
}

#[tokio::test]
async fn a_failure_is_a_problem_under_json_and_plain_words_otherwise() {
    let app = TestApp::start(Backend::Sqlite).await;
    for (arguments, code) in [
        (["links", "show", "none", "--json"], "not_found"),
        (["links", "bulk", "no-such-file", "--json"], "command_failed"),
    ] {
        let output = app.command(&arguments).output().unwrap();
        let problem: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(!output.status.success() && problem["code"] == code, "{problem}");
    }
    assert!(app.run_failing(&["links", "--limit", "0"]).contains("--limit: expected 1 or more"));
}

#[tokio::test]
async fn health_asks_the_server_that_is_set_which_outlives_a_hang_up() {
    let mut app = TestApp::start(Backend::Sqlite).await;
    app.process.signal(Signal::HUP);
    app.process.await_line("SIGHUP changes nothing").unwrap();
    assert_eq!(app.run(&["health"]), "ready\n");
}

#[tokio::test]
async fn a_domain_means_what_was_typed_and_a_block_says_what_still_stands() {
    let app = TestApp::start(Backend::Sqlite).await;
    assert!(app.run_failing(&["domains", "add", "port.example:8443"]).contains("cannot have a port"));
    app.run_failing(&["domains", "add", "123"]);
    app.run(&["domains", "add", "bücher.example", "--root-url", "www.bad.example"]);
    assert!(app.run(&["domains"]).contains("bücher.example"));
    for host in ["bad.example", "www.bad.example"] {
        app.run(&["blocked", "add", host]);
    }
    assert!(
        app.run(&["blocked", "remove", "www.bad.example"]).contains("still blocked as a part of bad.example")
    );
    assert_eq!(app.get("/domains/bücher.example").await.json["blocked_targets"], json!(["root_url"]));
}
