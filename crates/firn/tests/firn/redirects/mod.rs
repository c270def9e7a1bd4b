//! What visitors are answered with, and what is counted.

mod buttons;
mod counting;
mod crashes;
mod destinations;
mod domains;
mod limits;
mod look_up;
mod loops;
mod outages;
mod pages;
mod passwords;
mod rules;
mod states;

use firn_testbed::{Answer, Api, BROWSER};
use reqwest::Method;
use reqwest::header::{HeaderMap, HeaderName};
use serde_json::Value;

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1";
const PREVIEWER: &str = "facebookexternalhit/1.1";
const PAST: &str = "2020-01-01T00:00:00Z";
const FUTURE: &str = "2200-01-01T00:00:00Z";

/// From a browser, unless `headers` name another agent.
async fn ask(api: &Api, method: Method, path: &str, headers: &[(&'static str, &str)]) -> Answer {
    let mut all = HeaderMap::new();
    for (name, value) in [("user-agent", BROWSER)].iter().chain(headers) {
        all.insert(HeaderName::from_static(name), value.parse().unwrap());
    }
    Answer::to(api.public(method, path).headers(all)).await
}

async fn get(api: &Api, path: &str, headers: &[(&'static str, &str)]) -> Answer {
    ask(api, Method::GET, path, headers).await
}

/// The `Location` of the 302 that a person gets.
async fn destination_of(api: &Api, path: &str) -> String {
    api.visit(path).await.expect(302).location().into()
}

async fn edit(api: &Api, code: &str, fields: Value) {
    api.patch(&format!("/links/{code}"), fields).await.expect(200);
}

/// The clicks with this value, in a report's breakdown.
fn share(stats: &Value, dimension: &str, value: &str) -> u64 {
    let rows = stats["breakdowns"][dimension].as_array().unwrap();
    rows.iter().find(|row| row["value"] == value).map_or(0, |row| row["clicks"].as_u64().unwrap())
}
