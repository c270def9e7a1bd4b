//! Runs the scripts of `tests/clients`, which use real clients from PyPI.

use firn_testbed::servers::tools;
use firn_testbed::{Api, Backend, program};
use serde_json::json;

use super::{key, with_both_apis};

/// The scripts expect one link, `seen`, with one click.
async fn run(script: &str, api: &Api) -> String {
    api.shorten(json!({ "url": "https://example.com/seen", "code": "seen", "title": "Spring sale" })).await;
    api.visit("seen").await.expect(302);
    api.await_clicks("", 1).await;
    let (writer, reader) = (key(api, json!({})).await, key(api, json!({ "scopes": ["read"] })).await);
    let mut python = tools::python();
    python.arg(format!("{}/tests/clients/{script}", env!("CARGO_MANIFEST_DIR")));
    python.args([&api.base, &writer.key, &reader.key]).arg(program("firn").get_program());
    tools::run(python.env("NO_PROXY", "127.0.0.1")).unwrap()
}

#[tokio::test]
#[ignore = "needs yourls and pyourls3: run `cargo xtask test`"]
async fn both_yourls_libraries_work_unchanged() {
    let app = with_both_apis(Backend::Sqlite).start().await;
    run("yourls_libraries.py", &app).await;
    assert_eq!(app.visit("by-pyourls").await.expect(302).location(), "https://example.com/b");
}

#[tokio::test]
#[ignore = "needs the MCP SDK: run `cargo xtask test`"]
async fn an_assistant_does_what_its_key_may_and_no_more() {
    let app = firn_testbed::TestApp::start(Backend::Sqlite).await;
    run("assistant.py", &app).await;
    assert_eq!(app.visit("autumn").await.expect(302).location(), "https://example.com/edited");
}
