//! Links across 2 id-gen and 3 redirect replicas.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use firn_testbed::{Answer, unique};
use futures_util::future::join_all;
use serde_json::json;

use super::{Backends, new_link, new_url, redirects_answered};

fn with_status(answers: &[Answer], status: u16) -> Vec<&Answer> {
    answers.iter().filter(|answer| answer.status == status).collect()
}

#[tokio::test]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn a_link_made_on_either_id_gen_redirects_on_every_replica() {
    let backends = Backends::shared().await;
    let cluster = backends.plan().start().unwrap();
    for id_gen in &cluster.id_gens {
        let (code, url) = new_link(id_gen).await;
        for replica in &cluster.redirects {
            assert_eq!(replica.visit(&code).await.expect(302).location(), url);
        }
        assert_eq!(cluster.visit(&code).await.expect(302).location(), url);
        let link = cluster.get(&format!("/links/{code}")).await.expect(200);
        assert_eq!(link.text_at("/short_url"), format!("{}/{code}", cluster.base));
    }

    let longest = format!("{:a<8192}", new_url());
    let code = cluster.shorten(json!({ "url": longest })).await;
    let query = format!("{:b<20000}", "q=");
    let answer = cluster.visit(&format!("{code}?{query}")).await.expect(302);
    assert!(answer.location().starts_with(&longest), "the gateway passes the longest destination");
}

#[tokio::test]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn fifty_racing_creators_of_one_code_yield_one_link() {
    let backends = Backends::shared().await;
    let cluster = backends.plan().start().unwrap();
    for _ in 0..5 {
        let code = unique("launch");
        let racers = (0..50).map(|_| cluster.post("/links", json!({ "url": new_url(), "code": code })));
        let answers = join_all(racers).await;
        let winners = with_status(&answers, 201);
        assert_eq!((winners.len(), with_status(&answers, 409).len()), (1, 49), "{answers:?}");
        assert_eq!(cluster.visit(&code).await.location(), winners[0].text_at("/url"));
    }
}

#[tokio::test]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn twelve_parallel_creations_with_reuse_yield_one_link() {
    let backends = Backends::shared().await;
    let cluster = backends.plan().start().unwrap();
    for _ in 0..5 {
        let url = new_url();
        let answers =
            join_all((0..12).map(|_| cluster.post("/links", json!({ "url": url, "reuse": true })))).await;
        assert_eq!(
            (with_status(&answers, 201).len(), with_status(&answers, 200).len()),
            (1, 11),
            "{answers:?}"
        );
        let codes: HashSet<_> = answers.iter().map(|answer| answer.text_at("/code")).collect();
        assert_eq!(codes.len(), 1);
        let listed = cluster.get(&format!("/links?url={url}")).await.expect(200);
        assert_eq!(listed.json["items"].as_array().unwrap().len(), 1);
    }
}

#[tokio::test]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn of_200_parallel_visits_over_3_replicas_a_limit_of_10_lets_exactly_10_through() {
    let backends = Backends::shared().await;
    let cluster = backends.plan().start().unwrap();
    for _ in 0..5 {
        let code = cluster.shorten(json!({ "url": new_url(), "max_clicks": 10 })).await;
        let answers = join_all((0..200).map(|_| cluster.visit(&code))).await;
        let counts = [302, 410, 503].map(|status| with_status(&answers, status).len());
        assert_eq!(counts, [10, 190, 0]);
        cluster.await_clicks(&format!("code={code}"), 10).await;
    }
    for replica in &cluster.redirects {
        assert!(replica.metric("firn_redirect_requests_total").await >= 300.0, "each took its share");
    }
}

#[tokio::test]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn a_creation_an_edit_and_a_deletion_show_on_every_replica_within_a_second() {
    let backends = Backends::shared().await;
    let cluster = backends.plan().start().unwrap();
    let (code, first, second) = (unique("poster"), new_url(), new_url());
    let shows = async |status: u16, location: &str| {
        let acknowledged = Instant::now();
        for replica in &cluster.redirects {
            loop {
                // The promise is about when a visit starts, however long this machine takes over it.
                let is_late = acknowledged.elapsed() > Duration::from_secs(1);
                let answer = replica.visit(&code).await;
                if (answer.status, answer.location()) == (status, location) {
                    break;
                }
                assert!(
                    !is_late,
                    "a second later, a replica answers {} {}",
                    answer.status,
                    answer.location()
                );
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        }
    };
    shows(404, "").await;
    cluster.shorten(json!({ "url": first, "code": code })).await;
    shows(302, &first).await;
    cluster.patch(&format!("/links/{code}"), json!({ "url": second })).await.expect(200);
    shows(302, &second).await;
    assert!(cluster.delete(&format!("/links/{code}")).await.status < 300);
    shows(410, "").await;
}

#[tokio::test]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn a_redirect_replica_needs_neither_of_the_other_services() {
    let backends = Backends::shared().await;
    let mut cluster = backends.plan().replicas(1, 1, 1).start().unwrap();
    let (code, url) = new_link(&cluster).await;
    cluster.replicas().for_each(|replica| replica.stop().unwrap());

    cluster.redirects[0].respawn().unwrap();
    cluster.redirects[0].await_ready().unwrap();
    assert_eq!(cluster.visit(&code).await.expect(302).location(), url);
    assert_eq!(redirects_answered(&cluster.redirects[0]).await, 1);

    cluster.redirects[0].stop().unwrap();
    cluster.analytics[0].respawn().unwrap();
    cluster.await_clicks(&format!("code={code}"), 1).await;
}
