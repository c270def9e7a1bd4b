//! `firn serve` with HTTPS, and the proxy that gives it to the cluster.

mod rate_limits;
mod with_openssl;
mod with_pebble;
mod with_pebble_with_caddy;

use std::sync::Arc;
use std::time::Duration;

use firn_testbed::servers::loopback;
use firn_testbed::{Api, eventually};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use serde_json::Value;

const OWN: &str = "go.example.test";
const DAYS_90: Duration = Duration::from_secs(90 * 86_400);

/// Every name is this machine.
struct Loopback;

impl Resolve for Loopback {
    fn resolve(&self, _: Name) -> Resolving {
        Box::pin(async { Ok(Box::new([loopback(0)].into_iter()) as Addrs) })
    }
}

/// It trusts only `root`, and makes a whole handshake for each request.
fn client(base: &str, key: &str, root: &[u8]) -> Api {
    let http = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .no_proxy()
        .dns_resolver(Arc::new(Loopback))
        .tls_certs_only(reqwest::Certificate::from_pem_bundle(root).unwrap())
        .pool_max_idle_per_host(0)
        .timeout(Duration::from_secs(60));
    Api { http: http.build().unwrap(), ..Api::new(base, key) }
}

fn on_host(api: &Api, name: &str) -> Api {
    Api { base: api.base.replace(OWN, name), ..api.clone() }
}

async fn shakes_hands(api: &Api) -> reqwest::Result<()> {
    api.public(reqwest::Method::GET, "healthz").send().await.map(drop)
}

async fn await_certificate(api: &Api, name: &str, state: &str) -> Value {
    eventually(&format!("a {state} certificate for {name}"), async || {
        let certificate = api.get(&format!("/domains/{name}")).await.json["certificate"].take();
        if certificate["state"] == state { Ok(certificate) } else { Err(certificate) }
    })
    .await
}
