mod codes;
mod commands;
mod etcd;
mod fleet;
mod grpc;
mod http;
mod settings;
mod workers;

use firn_core::Id;
use firn_core::snowflake::{Layout, Parts};
use firn_testbed::{Answer, Api, Process, eventually, program};
use serde_json::json;

/// The flags of a server whose gRPC and metrics a test will ask [`bound`] for.
const PORTS: [&str; 4] = ["--grpc-listen", "127.0.0.1:0", "--ops-listen", "127.0.0.1:0"];

/// The base URL of the port that `flag` has bound.
fn bound(process: &Process, flag: &str) -> String {
    let output = process.output();
    let line = output.lines().find(|line| line.contains("listening") && line.contains(flag)).unwrap();
    let port: String =
        line.split("127.0.0.1:").nth(1).unwrap().chars().take_while(char::is_ascii_digit).collect();
    format!("http://127.0.0.1:{port}")
}

/// The value of the first series whose name and labels hold all of `words`.
async fn metric(process: &Process, words: &[&str]) -> f64 {
    let api = Api::new(&bound(process, "--ops-listen"), "");
    let text = api.visit("metrics").await.expect(200).text;
    let mut series = text.lines().filter(|line| !line.starts_with('#'));
    let line = series.find(|line| words.iter().all(|word| line.contains(word)));
    line.unwrap_or_else(|| panic!("no {words:?} in {text}")).rsplit(' ').next().unwrap().parse().unwrap()
}

fn ids_in(answer: &Answer) -> Vec<Id> {
    serde_json::from_value(answer.json["ids"].clone()).unwrap()
}

/// An ID of a server with the default layout, once it mints.
async fn await_id(api: &Api) -> Parts {
    let minted = eventually("an ID", async || {
        let answer = api.post("/ids", json!({})).await;
        if answer.status == 200 { Ok(answer) } else { Err(answer.text) }
    });
    Layout::DEFAULT.decode(ids_in(&minted.await)[0])
}

async fn key_with(api: &Api, scope: &str) -> String {
    api.post("/keys", json!({ "name": scope, "scopes": [scope] })).await.expect(201).text_at("/key")
}

/// What a program that must not start says.
#[track_caller]
fn refusal(command: &mut std::process::Command) -> String {
    let mut process = Process::spawn(command.env("FIRN_LISTEN", "127.0.0.1:0")).unwrap();
    assert!(!process.await_exit().unwrap().success());
    process.output()
}

/// `firn-id-gen --ids-only`, with the key `admin`.
fn ids_only(etcd: &str, flags: &[&str]) -> std::process::Command {
    let mut command = program("firn-id-gen");
    command.args(["--ids-only", "--worker-id", etcd, "--admin-key", "admin", "--listen", "127.0.0.1:0"]);
    command.args(["--workers", "1"]).args(flags);
    command
}

/// A prefix of the test's own on the etcd of the tests.
fn etcd_place() -> String {
    format!("{}/{}", std::env::var("FIRN_TEST_ETCD").unwrap(), firn_testbed::unique("test"))
}
