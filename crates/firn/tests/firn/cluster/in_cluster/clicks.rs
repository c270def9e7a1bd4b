//! Every answered redirect is counted exactly once.

use firn_core::UnixMillis;
use firn_proto::clicks::{Click, ClickBatch};
use firn_testbed::cluster::Cluster;
use firn_testbed::servers::tools;
use firn_testbed::{Api, BROWSER, eventually, program};
use futures_util::future::join_all;
use prost::Message;
use serde_json::json;

use super::{Backends, new_link, new_url, redirects_answered, visit_often};

/// A new link's code, and a batch of clicks on it.
async fn batch_of(cluster: &Cluster, clicks: usize) -> (String, Vec<u8>) {
    let link = cluster.post("/links", json!({ "url": new_url() })).await.expect(201);
    let click = Click {
        at: UnixMillis::now().0,
        link_id: link.text_at("/id").parse().unwrap(),
        user_agent: BROWSER.into(),
        ..Click::default()
    };
    let batch =
        ClickBatch { format: 1, id: rand::random::<[u8; 16]>().to_vec().into(), clicks: vec![click; clicks] };
    (link.text_at("/code"), batch.encode_to_vec())
}

/// A count that is right for a moment may still go on to be wrong, so this lets every batch be stored first.
async fn assert_final_count(cluster: &mut Cluster, code: &str, clicks: u64) {
    let query = format!("code={code}");
    cluster.await_clicks(&query, clicks).await;
    cluster
        .redirects
        .iter_mut()
        .filter_map(|replica| replica.process.is_running().then_some(replica))
        .for_each(|replica| replica.stop().unwrap());
    for replica in &mut cluster.analytics {
        replica.stop().unwrap();
        replica.respawn().unwrap();
        replica.await_ready().unwrap();
        assert_eq!(replica.get(&format!("/stats?{query}")).await.json["clicks"], clicks);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn a_hundred_thousand_redirects_are_counted_as_exactly_that() {
    let backends = Backends::shared().await;
    let mut cluster = backends.plan().start().unwrap();
    let (code, _) = new_link(&cluster).await;
    visit_often(&cluster, &code, 100_000).await;
    let shares = join_all(cluster.redirects.iter().map(redirects_answered)).await;
    assert!(shares.iter().all(|&share| share > 25_000), "{shares:?}");
    assert_final_count(&mut cluster, &code, 100_000).await;
}

#[tokio::test]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn a_batch_delivered_again_or_to_two_consumers_at_once_counts_once() {
    let backends = Backends::shared().await;
    let mut cluster = backends.plan().replicas(1, 0, 2).start().unwrap();
    let (code, batch) = batch_of(&cluster, 1000).await;
    let consumed = async |least: f64| {
        let series = "messaging_client_consumed_messages_total{messaging_destination_name=\"test-";
        eventually("the copies to be delivered", async || {
            let mut counts = Vec::new();
            for replica in &cluster.analytics {
                let text = replica.metrics().await;
                let line = text.lines().find(|line| line.starts_with(series) && line.contains(".clicks\""));
                counts.push(line.map_or(0.0, |line| line.rsplit(' ').next().unwrap().parse().unwrap()));
            }
            if counts.iter().sum::<f64>() >= least { Ok(counts) } else { Err(counts) }
        })
        .await
    };
    // More than one consumer takes at a time.
    join_all((0..12).map(|_| backends.broker.inject("clicks", &batch)))
        .await
        .into_iter()
        .for_each(Result::unwrap);
    assert!(consumed(12.0).await.iter().all(|&count| count > 0.0), "both consumers got it");
    cluster.await_clicks(&format!("code={code}"), 1000).await;
    backends.broker.inject("clicks", &batch).await.unwrap();
    consumed(13.0).await;
    assert_final_count(&mut cluster, &code, 1000).await;
}

#[tokio::test]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn an_undecodable_message_becomes_a_dead_letter_and_blocks_nothing() {
    let backends = Backends::shared().await;
    let cluster = backends.plan().replicas(1, 0, 1).start().unwrap();
    let (code, batch) = batch_of(&cluster, 3).await;
    for _ in 0..6 {
        backends.broker.inject("clicks", b"\xff not a batch").await.unwrap();
    }
    backends.broker.inject("clicks", &batch).await.unwrap();
    cluster.await_clicks(&format!("code={code}"), 3).await;

    let dead_letters = |action| {
        tools::run(program("firn").args(["dead-letters", action]).env("FIRN_BROKER", backends.broker.url()))
            .unwrap()
    };
    let six_wait =
        async || Some(dead_letters("count")).filter(|said| said == "6 batches waiting\n").ok_or(());
    eventually("the dead letters", six_wait).await;
    assert_eq!(dead_letters("replay"), "6 batches replayed\n");
    eventually("the dead letters to come back", six_wait).await;
    assert_eq!(dead_letters("discard"), "6 batches discarded\n");
    assert_eq!(dead_letters("count"), "0 batches waiting\n");
}

#[tokio::test]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn the_clicks_of_a_killed_replica_are_shipped_by_another() {
    let backends = Backends::shared().await;
    let mut cluster = backends.plan().start().unwrap();
    let (code, _) = new_link(&cluster).await;
    visit_often(&cluster, &code, 600).await;
    cluster.redirects[0].process.kill();
    cluster.analytics[0].process.kill();
    cluster.analytics[0].respawn().unwrap();
    visit_often(&cluster, &code, 600).await;
    cluster.analytics[0].await_ready().unwrap();
    assert_final_count(&mut cluster, &code, 1200).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn visitors_keep_their_own_addresses_through_the_gateway() {
    let backends = Backends::shared().await;
    let cluster = backends.plan().replicas(1, 1, 1).start().unwrap();
    let (code, _) = new_link(&cluster).await;
    for host in [11, 12, 13, 13] {
        let http = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        let http = http.local_address(std::net::IpAddr::from([127, 0, 0, host])).build().unwrap();
        Api { http, ..cluster.clone() }.visit(&code).await.expect(302);
    }
    assert_eq!(cluster.await_clicks(&format!("code={code}"), 4).await["visitors"], 3);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn a_rolling_restart_of_redirect_fails_no_visit_and_loses_no_click() {
    let backends = Backends::shared().await;
    let mut cluster = backends.plan().replicas(1, 3, 1).start().unwrap();
    let (code, _) = new_link(&cluster).await;
    let (api, visited, (done, is_done)) =
        (Api::clone(&cluster), code.clone(), std::sync::mpsc::sync_channel(1));
    let visitors = tokio::spawn(async move {
        let mut visits = 0;
        while is_done.try_recv() == Err(std::sync::mpsc::TryRecvError::Empty) {
            join_all((0..8).map(|_| api.visit(&visited)))
                .await
                .into_iter()
                .for_each(|answer| drop(answer.expect(302)));
            visits += 8;
        }
        visits
    });
    for replica in &mut cluster.redirects {
        replica.stop().unwrap();
        replica.respawn().unwrap();
        replica.await_ready().unwrap();
        let is_in_use = async || {
            (visitors.is_finished() || redirects_answered(replica).await > 0).then_some(()).ok_or(())
        };
        eventually("the gateway to use the replica again", is_in_use).await;
    }
    let _ = done.send(());
    assert_final_count(&mut cluster, &code, visitors.await.unwrap()).await;
}
