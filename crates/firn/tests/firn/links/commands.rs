use firn_testbed::{Backend, TestApp, program};
use serde_json::{Value, json};

fn parse(printed: String) -> Value {
    serde_json::from_str(&printed).unwrap()
}

#[tokio::test]
async fn links_are_made_listed_edited_and_deleted_from_the_command_line() {
    let app = TestApp::start(Backend::Sqlite).await;
    assert!(app.run(&["links"]).contains("firn shorten URL"));
    let printed = app.run(&[
        "shorten",
        "example.com/a",
        "--code",
        "a/b",
        "--title",
        "Red\x1b[31m",
        "--tag",
        "x",
        "--tag",
        "y",
    ]);
    assert_eq!(printed, format!("{}/a/b\n", app.base));
    let rules = r#"[{"name": "app", "url": "example.com/ios", "when": {"os": ["iOS"]}}]"#;
    let full = parse(app.run(&[
        "shorten",
        "example.com/c",
        "--json",
        "--expires-at",
        "7d",
        "--starts-at",
        "2020-01-01T00:00:00Z",
        "--max-clicks",
        "5",
        "--forward-query=false",
        "--forward-path",
        "--rules",
        rules,
        "--utm-source",
        "cli",
        "--password",
        "open sesame",
    ]));
    assert_eq!(full["url"], "https://example.com/c?utm_source=cli");
    assert_eq!([&full["forward_query"], &full["forward_path"], &full["has_password"]], [false, true, true]);
    assert_eq!(full["rules"][0]["url"], "https://example.com/ios");

    let table = app.run(&["links", "--tag", "x"]);
    assert!(table.starts_with("SHORT URL") && table.contains("x, y") && !table.contains(['\x1b']), "{table}");
    assert_eq!(table.lines().count(), 2);
    assert!(app.run(&["links", "list", "--limit", "1"]).contains("raise --limit"));

    app.run(&["links", "edit", "a/b", "--url", "example.com/b", "--clear", "title,tags"]);
    let shown = parse(app.run(&["links", "show", "a/b", "--json"]));
    assert_eq!(
        [&shown["url"], &shown["title"], &shown["tags"]],
        [&json!("https://example.com/b"), &json!(null), &json!([])]
    );
    assert!(
        app.run(&["links", "history", "a/b"]).contains("url: https://example.com/a → https://example.com/b")
    );
    app.run(&["links", "delete", "a/b"]);
    assert!(app.run_failing(&["shorten", "example.com", "--code", "a/b"]).contains("purge"));
    let operations =
        r#"[{"action": "delete", "code": "a/b", "purge": true}, {"action": "delete", "code": "none"}]"#;
    assert!(app.run_failing(&["links", "bulk", operations]).contains("1 of 2 operations failed"));
    app.run(&["shorten", "example.com", "--code", "a/b"]);
}

#[tokio::test]
async fn domains_keys_and_blocked_hosts_are_managed_from_the_command_line() {
    let app = TestApp::start(Backend::Sqlite).await;
    assert!(
        app.run_failing(&["shorten", "example.com", "--domain", "go.example"])
            .contains("firn domains add go.example")
    );
    app.run(&["domains", "add", "go.example", "--root-url", "example.com/home"]);
    app.run(&[
        "domains",
        "edit",
        "go.example",
        "--not-found-url",
        "old.example",
        "--forward-not-found",
        "--clear",
        "root-url",
    ]);
    let table = app.run(&["domains"]);
    assert!(table.contains("https://old.example") && !table.contains("/home"), "{table}");

    let key = app.run(&[
        "keys",
        "create",
        "reports",
        "--scope",
        "read",
        "--domain",
        "go.example",
        "--expires-at",
        "90d",
    ]);
    assert_eq!(app.with_key(key.trim()).get("/me").await.json["domains"], json!(["go.example"]));
    assert!(
        app.run_failing(&["shorten", "example.com", "--api-key", key.trim()])
            .contains("lacks the `write` scope")
    );
    assert!(app.run(&["keys"]).contains("reports"));
    app.run(&["keys", "revoke", "reports"]);
    assert!(app.run_failing(&["links", "--api-key", key.trim()]).contains("set FIRN_API_KEY"));

    app.run(&["blocked", "add", "bad.example"]);
    assert_eq!(parse(app.run(&["blocked", "--json"]))["items"][0]["name"], "bad.example");
    app.run(&["blocked", "remove", "bad.example"]);
    app.run(&["domains", "remove", "go.example"]);
    assert!(!app.run(&["domains", "list"]).contains("go.example"));
}

#[tokio::test]
async fn a_command_that_cannot_reach_the_server_says_what_to_do() {
    let mut app = TestApp::start(Backend::Sqlite).await;
    app.process.kill();
    assert!(app.run_failing(&["links"]).contains("start it with `firn serve`"));
    let keyless =
        app.command(&["links"]).env_remove("FIRN_API_KEY").current_dir(app.store.folder()).output().unwrap();
    assert!(String::from_utf8_lossy(&keyless.stderr).contains("no API key: set FIRN_API_KEY"));
}

#[test]
fn shells_get_completions() {
    for shell in ["bash", "zsh", "fish"] {
        let script = program("firn").args(["completions", shell]).output().unwrap().stdout;
        assert!(String::from_utf8(script).unwrap().contains("max-clicks"), "{shell}");
    }
}
