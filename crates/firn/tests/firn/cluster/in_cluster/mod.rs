//! The three services as processes of their own, behind the shipped gateway, on real servers.

mod clicks;
mod links;
mod outages;
mod shards;
mod telemetry;

use firn_testbed::cluster::{Plan, Replica};
use firn_testbed::servers::TestBroker;
use firn_testbed::{Api, Backend, TestStore, unique};
use futures_util::{StreamExt, stream};
use serde_json::json;

/// Declared before the cluster, so that it outlives it.
struct Backends {
    store: TestStore,
    broker: TestBroker,
}

impl Backends {
    async fn shared() -> Self {
        Self { store: TestStore::shared(Backend::Cql).await, broker: TestBroker::shared() }
    }

    fn plan(&self) -> Plan {
        Plan::new(self.store.url().unwrap(), self.broker.url())
    }
}

fn new_url() -> String {
    format!("https://example.com/{}", unique("page"))
}

/// Answers with its code and its destination.
async fn new_link(api: &Api) -> (String, String) {
    let url = new_url();
    (api.shorten(json!({ "url": url })).await, url)
}

/// Every one of the visits must be redirected.
async fn visit_often(api: &Api, code: &str, times: usize) {
    stream::iter(0..times).for_each_concurrent(32, async |_| drop(api.visit(code).await.expect(302))).await;
}

async fn redirects_answered(replica: &Replica) -> u64 {
    replica.metric(r#"firn_redirect_requests_total{status="302"}"#).await as u64
}
