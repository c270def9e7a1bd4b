//! Receivers that fail, hang or are gone.

use std::sync::{Arc, Barrier};

use firn_store::webhooks::Progress;
use firn_testbed::servers::{Received, Receiver, Reply};
use firn_testbed::{Api, Backend, Signal, eventually, on_both_stores};
use serde_json::{Value, json};

use super::{calling_loopback, events, shorten, subscribe, told};

on_both_stores!(what_failed_comes_again_with_its_id_after_a_restart);

async fn await_state(api: &Api, path: &str, state: &str) -> Value {
    eventually(state, async || {
        Some(api.get(path).await.json).filter(|webhook| webhook["state"] == state).ok_or("")
    })
    .await
}

async fn await_requests(receiver: &Receiver, count: usize) -> Vec<Received> {
    eventually("requests", async || {
        Some(receiver.requests()).filter(|all| all.len() >= count).ok_or(receiver.requests())
    })
    .await
}

async fn what_failed_comes_again_with_its_id_after_a_restart(backend: Backend) {
    let (mut app, receiver) = (calling_loopback(backend).start().await, Receiver::start());
    receiver.answer_with(|_| Reply::status(503).body("down for repairs"));
    let path = subscribe(&app, &receiver, json!({ "events": ["link.created", "clicks.recorded"] })).await;
    shorten(&app, "a").await;
    app.visit("a").await;
    let of_clicks = |request: &Received| request.json()["type"] == "clicks.recorded";
    eventually("a batch", async || receiver.requests().into_iter().find(of_clicks).ok_or("")).await;
    assert_eq!(await_state(&app, &path, "failing").await["detail"], "it answered 503");
    shorten(&app, "b").await;
    app.visit("b").await;
    app.await_clicks("", 2).await;

    // On CQL another process would first wait to see that this one is dead.
    app.process.signal(if backend == Backend::Sqlite { Signal::KILL } else { Signal::TERM });
    app.process.await_exit().unwrap();
    let failed = receiver.requests();
    receiver.answer_with(|_| Reply::status(204));
    app.restart();
    let mut heard = events(&receiver, 4).await;
    let arrived = receiver.requests().split_off(failed.len());
    assert!(failed.iter().all(|first| arrived.iter().any(|again| again.event_id() == first.event_id())));
    assert_eq!(
        heard
            .extract_if(.., |event| event["data"]["clicks"].as_array().is_some_and(|all| all.len() == 1))
            .count(),
        2
    );
    assert_eq!(told(&heard), ["link.created a", "link.created b"]);
    await_state(&app, &path, "active").await;

    let deliveries = app.get(&format!("{path}/deliveries")).await.expect(200).json;
    let first =
        deliveries["items"].as_array().unwrap().iter().rfind(|one| one["type"] == "link.created").unwrap();
    assert_eq!((&first["status"], &first["detail"]), (&json!(503), &json!("down for repairs")));
    let delivery = format!("{path}/deliveries/{}", first["id"].as_str().unwrap());
    let resent = app.post(&format!("{delivery}/resend"), json!({})).await.expect(200).json;
    let last = receiver.requests().pop().unwrap();
    assert_eq!((&resent["succeeded"], &resent["event_id"]), (&json!(true), &first["event_id"]));
    assert_eq!(
        (last.event_id(), &last.body),
        (first["event_id"].as_str().unwrap(), &app.get(&delivery).await.text_at("/body"))
    );
    app.delete(&path).await.expect(204);
    app.get(&delivery).await.expect(404);
}

#[tokio::test]
async fn a_receiver_that_hangs_holds_up_no_write_and_no_other() {
    let (app, stuck, healthy) =
        (calling_loopback(Backend::Sqlite).start().await, Receiver::start(), Receiver::start());
    let gate = Arc::new(Barrier::new(2));
    let held = gate.clone();
    stuck.answer_with(move |_| (held.wait(), Reply::status(200)).1);
    for receiver in [&stuck, &healthy] {
        subscribe(&app, receiver, json!({ "events": ["link.created"] })).await;
    }
    for (code, count) in [("a", 1), ("b", 2)] {
        shorten(&app, code).await;
        events(&healthy, count).await;
    }
    assert!(stuck.requests().is_empty());
    gate.wait();
}

#[tokio::test]
async fn an_event_that_is_refused_makes_way_and_is_not_dropped() {
    let (app, receiver) = (calling_loopback(Backend::Sqlite).start().await, Receiver::start());
    receiver.answer_with(|request| {
        Reply::status(if request.json()["data"]["code"] == "odd" { 400 } else { 200 })
    });
    let path = subscribe(&app, &receiver, json!({ "events": ["link.created"] })).await;
    shorten(&app, "odd").await;
    shorten(&app, "next").await;
    assert_eq!(told(&events(&receiver, 1).await), ["link.created next"]);
    receiver.answer_with(|_| Reply::status(200));
    app.patch(&path, json!({})).await.expect(200);
    assert_eq!(told(&events(&receiver, 2).await), ["link.created next", "link.created odd"]);
}

#[tokio::test]
async fn a_dead_receiver_is_turned_off_visibly_and_gets_what_waited_when_it_is_back() {
    let (mut app, receiver) = (calling_loopback(Backend::Sqlite).start().await, Receiver::start());
    receiver.answer_with(|_| Reply::status(429).header("retry-after", "1800"));
    let path = subscribe(&app, &receiver, json!({ "events": ["link.created"] })).await;
    shorten(&app, "a").await;
    let retry_at: firn_core::UnixMillis =
        await_state(&app, &path, "failing").await["retry_at"].as_str().unwrap().parse().unwrap();
    assert!(retry_at.0 - firn_core::UnixMillis::now().0 > 1_700_000);

    app.process.kill();
    let three_days_on = |progress: &mut Progress| {
        let failing = progress.events_failing.as_mut().unwrap();
        (failing.attempts, failing.retry_at) = (79, failing.since);
        Ok::<_, firn_store::StoreError>(())
    };
    app.store.open().await.registry.update(path.rsplit('/').next().unwrap(), three_days_on).await.unwrap();
    app.restart();
    let detail = await_state(&app, &path, "disabled").await["detail"].to_string();
    assert!(detail.contains("80 attempts have failed") && detail.contains("429"), "{detail}");
    let has_entry = async || {
        Some(app.get("/audit?action=webhook.turned_off").await.json)
            .filter(|page| page["items"][0]["by"] == "Firn")
            .ok_or("")
    };
    eventually("the audit entry", has_entry).await;

    receiver.answer_with(|_| Reply::status(410));
    app.patch(&path, json!({ "disabled": false })).await.expect(200);
    await_requests(&receiver, 3).await;
    assert_eq!(await_state(&app, &path, "disabled").await["detail"], "it answered 410 Gone");
    receiver.answer_with(|_| Reply::status(200));
    app.patch(&path, json!({ "disabled": false })).await.expect(200);
    assert_eq!(told(&events(&receiver, 1).await), ["link.created a"]);
}

#[tokio::test]
#[ignore = "needs a CQL server: run `cargo xtask test`"]
async fn on_cql_one_of_two_replicas_sends_and_the_other_takes_over() {
    let (mut first, receiver) = (calling_loopback(Backend::Cql).start().await, Receiver::start());
    subscribe(&first, &receiver, json!({ "events": ["link.created"] })).await;
    shorten(&first, "a").await;
    events(&receiver, 1).await;
    let folder = tempfile::tempdir().unwrap();
    let elsewhere = calling_loopback(Backend::Cql).variable("FIRN_DATA_DIR", folder.path().to_str().unwrap());
    let (_process, second) = elsewhere.launch(&first.store, &first.key);
    shorten(&second, "b").await;
    events(&receiver, 2).await;
    assert_eq!(receiver.requests().len(), 2);
    first.process.kill();
    shorten(&second, "c").await;
    assert_eq!(told(&events(&receiver, 3).await), ["link.created a", "link.created b", "link.created c"]);
}
