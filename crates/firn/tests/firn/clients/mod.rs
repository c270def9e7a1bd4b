//! The clients of YOURLS and Shlink, and assistants. Shlink's own clients are run in `crates/dashboard/browser`.

mod claimed_paths;
mod imported_keys;
mod shlink;
mod with_python_clients;
mod yourls;

use firn_testbed::{Answer, Api, AppBuilder, Backend, TestApp};
use reqwest::Method;
use serde_json::{Value, json};

fn with_both_apis(backend: Backend) -> AppBuilder {
    TestApp::on(backend).private().flags(&["--compatible-apis", "yourls,shlink"])
}

/// `query` is added to the key and `format=json`, and can replace them.
async fn yourls(api: &Api, query: &str) -> Answer {
    Answer::to(api.public(Method::GET, &format!("yourls-api.php?signature={}&format=json&{query}", api.key)))
        .await
}

/// `call` is like `GET short-urls`.
async fn shlink(api: &Api, call: &str, body: Value) -> Answer {
    let (method, path) = call.split_once(' ').unwrap();
    let request =
        api.public(method.parse().unwrap(), &format!("rest/v3/{path}")).header("X-Api-Key", &api.key);
    Answer::to(if body.is_null() { request } else { request.json(&body) }).await
}

async fn key(admin: &Api, mut fields: Value) -> Api {
    fields["name"] = json!("a client");
    admin.with_key(&admin.post("/keys", fields).await.expect(201).text_at("/key"))
}
