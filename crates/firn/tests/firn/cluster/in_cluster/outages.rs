//! The broker or the store is away.

use firn_testbed::cluster::Plan;
use firn_testbed::servers::RabbitMq;
use firn_testbed::{Answer, Backend, TestStore, eventually};
use reqwest::Method;
use serde_json::json;

use super::{Backends, new_link, new_url, visit_often};

#[tokio::test]
#[ignore = "needs a CQL server, RabbitMQ's programs and nginx: run `cargo xtask test`"]
async fn with_own_rabbitmq_stopped_redirects_go_on_and_their_clicks_arrive_afterwards() {
    let (store, mut broker) = (TestStore::shared(Backend::Cql).await, RabbitMq::start().unwrap());
    let cluster = Plan::new(store.url().unwrap(), broker.url()).start().unwrap();
    broker.await_queues_saved();
    let (code, _) = new_link(&cluster).await;
    visit_often(&cluster, &code, 300).await;

    broker.kill();
    visit_often(&cluster, &code, 900).await;
    let (made_meanwhile, _) = new_link(&cluster).await;
    visit_often(&cluster, &made_meanwhile, 30).await;
    let edited = new_url();
    cluster.patch(&format!("/links/{made_meanwhile}"), json!({ "url": edited })).await.expect(200);
    eventually("the outage to show in the metrics", async || {
        let replica = &cluster.redirects[0];
        let seen =
            (replica.metric("firn_broker_connected").await, replica.metric("firn_journal_backlog").await);
        if seen.0 == 0.0 && seen.1 > 0.0 { Ok(()) } else { Err(seen) }
    })
    .await;

    broker.restart().unwrap();
    cluster.await_clicks(&format!("code={code}"), 1200).await;
    cluster.await_clicks(&format!("code={made_meanwhile}"), 30).await;
    for replica in &cluster.redirects {
        let is_current =
            async || (replica.visit(&made_meanwhile).await.location() == edited).then_some(()).ok_or(());
        eventually("the edit that was made during the outage", is_current).await;
    }
}

#[tokio::test]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn with_the_store_stopped_cached_links_redirect_and_others_get_503() {
    let backends = Backends::shared().await;
    let (relay, store) = backends.store.relayed().unwrap();
    let cluster = Plan { store, ..backends.plan() }.start().unwrap();
    let ((cached, _), (uncached, _)) = (new_link(&cluster).await, new_link(&cluster).await);
    // Until the announcements have arrived, which would empty the caches again.
    eventually("every replica to answer from its cache", async || {
        for replica in &cluster.redirects {
            let misses = async || replica.metric(r#"firn_cache_lookups_total{result="miss"}"#).await;
            let (heard, before) = (replica.metric("messaging_client_consumed").await, misses().await);
            Answer::to(replica.public(Method::HEAD, &cached)).await.expect(302);
            if heard < 2.0 || misses().await > before {
                return Err(heard);
            }
        }
        Ok(())
    })
    .await;

    relay.cut();
    visit_often(&cluster, &cached, 300).await;
    for replica in &cluster.redirects {
        replica.visit(&uncached).await.expect(503);
        replica.visit("never-made").await.expect(503);
        replica.visit("readyz").await.expect(200);
        assert!(replica.metrics().await.contains(r#"error_type="not_sent""#));
    }
    cluster.post("/links", json!({ "url": new_url() })).await.expect(503);
    // A creation that fails must not evict the link that has its code.
    let heard = cluster.redirects[0].metric("messaging_client_consumed").await;
    cluster.id_gens[0].post("/links", json!({ "url": new_url(), "code": cached })).await.expect(503);
    backends.broker.inject("changes", br#"{"format":1,"sender":0,"changes":[]}"#).await.unwrap();
    let has_heard =
        async || (cluster.redirects[0].metric("messaging_client_consumed").await > heard).then_some(());
    eventually("the announcements", async || has_heard().await.ok_or(())).await;
    Answer::to(cluster.redirects[0].public(Method::HEAD, &cached)).await.expect(302);

    relay.restore();
    cluster.await_clicks(&format!("code={cached}"), 300).await;
    for replica in &cluster.redirects {
        let redirects =
            async || Some(replica.visit(&uncached).await.status).filter(|&status| status == 302).ok_or(());
        eventually("the uncached link", redirects).await;
    }
}

#[tokio::test]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn a_service_that_starts_before_its_store_and_broker_waits_unready() {
    let backends = Backends::shared().await;
    let ((to_store, store), (to_broker, broker)) =
        (backends.store.relayed().unwrap(), backends.broker.relayed().unwrap());
    to_store.cut();
    to_broker.cut();
    let mut cluster = Plan::new(store, broker).replicas(1, 1, 1).spawn().unwrap();
    let stages = [
        ("waiting for the store", "store", &to_store),
        ("waiting for the broker", "broker", &to_broker),
        ("waiting to read the domains and keys", "store", &to_store),
    ];
    for (line, subject, relay) in stages {
        for replica in cluster.replicas() {
            replica.process.await_line(line).unwrap();
            let readiness = replica.visit("readyz").await.expect(503);
            assert_eq!(readiness.json["reasons"][subject], format!("waiting for the {subject}"));
            replica.visit("healthz").await.expect(200);
        }
        cluster.visit("docs").await.expect(503);
        // So the store is lost again after it has been opened.
        to_store.cut();
        relay.restore();
    }
    for replica in cluster.replicas() {
        replica.await_ready().unwrap();
        assert!(!replica.process.output().contains("guest"), "no log line holds the broker's password");
    }
    let (code, _) = new_link(&cluster).await;
    cluster.visit(&code).await.expect(302);
    cluster.await_clicks(&format!("code={code}"), 1).await;
}

#[tokio::test]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn a_replica_that_stops_while_the_broker_is_away_puts_its_clicks_in_the_store() {
    let backends = Backends::shared().await;
    let (relay, broker) = backends.broker.relayed().unwrap();
    let mut cluster = Plan { broker, ..backends.plan() }.replicas(1, 1, 1).start().unwrap();
    let (code, _) = new_link(&cluster).await;
    let query = format!("code={code}");
    visit_often(&cluster, &code, 10).await;
    cluster.await_clicks(&query, 10).await;

    // The broker gets these, so they also arrive by the queue.
    relay.drop_replies();
    visit_often(&cluster, &code, 20).await;
    cluster.redirects[0].stop().unwrap();
    relay.cut();
    cluster.redirects[0].respawn().unwrap();
    cluster.redirects[0].await_ready().unwrap();
    visit_often(&cluster.redirects[0], &code, 40).await;

    // Its successor is told to stop while it still waits for the broker.
    cluster.redirects[0].respawn().unwrap();
    cluster.redirects[0].process.await_line("waiting for the broker").unwrap();
    cluster.redirects[0].stop().unwrap();
    let report = cluster.get(&format!("/stats?{query}")).await.json;
    assert_eq!(
        (&report["clicks"], &report["breakdowns"]["browser"][0]["value"]),
        (&json!(70), &json!("Chrome"))
    );

    relay.restore();
    cluster.redirects[0].respawn().unwrap();
    cluster.redirects[0].await_ready().unwrap();
    visit_often(&cluster.redirects[0], &code, 1).await;
    cluster.await_clicks(&query, 71).await;
}

#[tokio::test]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn a_write_passes_over_a_replica_that_is_closed_until_it_is_ready() {
    let backends = Backends::shared().await;
    let (relay, broker) = backends.broker.relayed().unwrap();
    let plan = Plan { broker, ..backends.plan() }.variable("FIRN_CLOSED_UNTIL_READY", "true");
    let mut cluster = plan.replicas(2, 0, 0).start().unwrap();
    relay.cut();
    cluster.id_gens[0].respawn().unwrap();
    cluster.id_gens[0].process.await_line("waiting for the broker").unwrap();
    for _ in 0..4 {
        new_link(&cluster).await;
    }
    relay.restore();
    cluster.id_gens[0].await_ready().unwrap();
    new_link(&cluster.id_gens[0]).await;
}
