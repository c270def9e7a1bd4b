//! Import, export, backup and restore, through the API and the command line.

mod addresses;
mod again;
mod backup;
mod command;
mod export;
mod import;
mod interrupted;

use firn_testbed::{Answer, Api, unique};
use reqwest::Method;
use serde_json::Value;

/// Tests on CQL share a keyspace, so each keeps to a domain of its own.
fn own_domain() -> String {
    format!("{}.example", unique("moved"))
}

async fn import(api: &Api, query: &str, file: impl Into<reqwest::Body>) -> Answer {
    Answer::to(api.request(Method::POST, &format!("/import?{query}")).body(file)).await
}

/// Created, existing, skipped, conflicts and rejected.
#[track_caller]
fn counts(report: &Value) -> [u64; 5] {
    ["created", "existing", "skipped", "conflicts", "rejected"]
        .map(|outcome| report[outcome].as_u64().unwrap_or_else(|| panic!("no {outcome} in {report}")))
}

/// In order of domain and code.
async fn exported(api: &Api, query: &str) -> Vec<Value> {
    let text = api.get(&format!("/export?format=jsonl&{query}")).await.expect(200).text;
    let mut links: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    links.sort_by_key(|link| (link["domain"].to_string(), link["code"].to_string()));
    links
}

async fn visit_on(api: &Api, domain: &str, code: &str) -> Answer {
    let request = api.public(Method::GET, code).header("host", domain);
    Answer::to(request.header("user-agent", firn_testbed::BROWSER)).await
}

fn fixture(name: &str) -> std::path::PathBuf {
    firn_testbed::workspace_root().join("crates/import/tests/fixtures").join(name)
}
