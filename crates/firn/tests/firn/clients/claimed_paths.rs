//! The paths of the other APIs were always legal codes.

use firn_testbed::cluster::Plan;
use firn_testbed::servers::TestBroker;
use firn_testbed::{Answer, Api, BROWSER, Backend, TestApp, TestStore};
use reqwest::Method;
use serde_json::{Value, json};

use super::{shlink, with_both_apis, yourls};

const CODES: [&str; 5] = ["yourls-api.php", "rest/health", "rest/v3/tags", "rest", "rest/v4/tags"];

async fn make_links(api: &Api) {
    for code in CODES {
        api.shorten(json!({ "url": "https://example.com/", "code": code })).await;
    }
}

async fn statuses(api: &Api) -> Vec<u16> {
    let mut statuses = Vec::new();
    for code in CODES {
        statuses.push(api.visit(code).await.status);
    }
    statuses
}

#[tokio::test]
async fn old_codes_redirect_until_an_api_takes_their_path_and_are_then_warned_of() {
    let mut app = TestApp::start(Backend::Sqlite).await;
    make_links(&app).await;
    assert_eq!(statuses(&app).await, [302; 5]);
    app.process.kill();

    let (mut process, api) = with_both_apis(Backend::Sqlite).launch(&app.store, &app.key);
    // A forgiven spelling puts the link in the cache, which is asked before any route.
    api.visit("yourls-api.php/").await.expect(302);
    assert_eq!(statuses(&api).await, [403, 200, 401, 302, 302]);
    for code in &CODES[..3] {
        process.await_line(&format!("{}/{code}", api.base)).unwrap();
    }
    assert_eq!(process.output().matches("in place of this link").count(), 3);
    assert_eq!(api.get("/links/yourls-api.php").await.json["warnings"][0]["code"], "hidden");
    api.patch("/links/yourls-api.php", json!({ "title": "Still editable" })).await.expect(200);
    api.post("/links", json!({ "url": "https://example.com/", "code": "rest/v2/new" }))
        .await
        .expect_problem(422, "API of Shlink");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn in_cluster_the_gateway_sends_each_path_to_its_api_or_else_to_its_link() {
    let (store, broker) = (TestStore::private(Backend::Cql).await, TestBroker::shared());
    let plan = Plan::new(store.url().unwrap(), broker.url()).replicas(1, 1, 1);
    let cluster = plan.clone().start().unwrap();
    make_links(&cluster).await;
    assert_eq!(statuses(&cluster).await, [302; 5]);
    cluster
        .shorten(json!({ "url": "https://example.com/in", "code": "rest/v1/locked", "password": "open" }))
        .await;
    let unlock =
        cluster.public(Method::POST, "rest/v1/locked").header("user-agent", BROWSER).body("password=open");
    let unlocked = Answer::to(unlock.header("content-type", "application/x-www-form-urlencoded")).await;
    assert_eq!(unlocked.location(), "https://example.com/in", "{}", unlocked.text);
    cluster.await_clicks("", 6).await;
    drop(cluster);

    let cluster = plan.variable("FIRN_COMPATIBLE_APIS", "yourls,shlink").start().unwrap();
    assert_eq!(statuses(&cluster).await, [403, 200, 401, 302, 302]);
    cluster.await_clicks("", 8).await;
    shlink(&cluster, "POST short-urls", json!({ "longUrl": "example.com/new" })).await.expect(200);
    assert_eq!(
        shlink(&cluster, "GET short-urls/rest/visits", Value::Null).await.json["visits"]["pagination"]["totalItems"],
        2
    );
    assert_eq!(
        yourls(&cluster, "action=db-stats").await.json["db-stats"],
        json!({ "total_links": 7, "total_clicks": 8 })
    );
    assert!(!cluster.gateway.process.output().contains(&cluster.key));
}
