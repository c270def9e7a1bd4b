//! Outages, dead letters and TLS.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use firn_bus::{Bus, BusError, Change, DeadLetters, RabbitBus};
use firn_testbed::eventually;
use firn_testbed::servers::{Certificate, RabbitMq, TestBroker};

use crate::{Shelf, link, next, publish_until_confirmed};

async fn connect(url: &str) -> Arc<dyn Bus> {
    RabbitBus::connect(&url.parse().unwrap()).await
}

async fn await_dead_letters(url: &str, count: u32) -> DeadLetters {
    let letters = DeadLetters::open(&url.parse().unwrap()).await.unwrap();
    eventually("the dead letters", async || {
        let found = letters.count().await.unwrap();
        if found == count { Ok(()) } else { Err(found) }
    })
    .await;
    letters
}

#[tokio::test]
#[ignore = "needs RabbitMQ: run `cargo xtask test`"]
async fn a_batch_that_one_consumer_never_stored_goes_to_the_next() {
    let broker = TestBroker::shared();
    let bus = connect(&broker.url()).await;
    let (first, consuming) = Shelf::down().attach(&bus);
    bus.publish("a".into()).await.unwrap();
    first.await_tries(1).await;
    drop(consuming);
    let (second, _consuming) = Shelf::default().attach(&bus);
    second.await_exactly(&["a"]).await;
}

#[tokio::test]
#[ignore = "needs RabbitMQ: run `cargo xtask test`"]
async fn a_dead_letter_is_stored_when_it_is_replayed_after_an_upgrade() {
    let broker = TestBroker::shared();
    let bus = connect(&broker.url()).await;
    let (shelf, _consuming) = Shelf::default().attach(&bus);
    bus.publish("?new".into()).await.unwrap();
    assert_eq!(await_dead_letters(&broker.url(), 1).await.replay().await.unwrap(), 1);
    shelf.await_tries(2).await;

    let letters = await_dead_letters(&broker.url(), 1).await;
    shelf.is_upgraded.store(true, Ordering::SeqCst);
    assert_eq!(letters.replay().await.unwrap(), 1);
    shelf.await_exactly(&["?new"]).await;
    assert_eq!(letters.count().await.unwrap(), 0);
}

#[tokio::test]
#[ignore = "needs RabbitMQ: run `cargo xtask test`"]
async fn a_dead_letter_is_kept_for_the_retention_period_and_no_longer() {
    let broker = TestBroker::shared();
    let bus = connect(&broker.url()).await;
    let keeping = |retention| Shelf { retention: Some(retention), ..Shelf::default() }.attach(&bus);
    bus.publish("?".into()).await.unwrap();
    let first = keeping(Duration::from_secs(3600));
    await_dead_letters(&broker.url(), 1).await;
    drop(first);

    // A consumer sweeps as it starts.
    let (shelf, consuming) = keeping(Duration::from_secs(3600));
    for batch in ["a", "b", "c"] {
        bus.publish(batch.into()).await.unwrap();
    }
    shelf.await_tries(1).await;
    drop(consuming);
    await_dead_letters(&broker.url(), 1).await;

    let _consuming = keeping(Duration::ZERO);
    await_dead_letters(&broker.url(), 0).await;
}

#[tokio::test]
#[ignore = "needs RabbitMQ: run `cargo xtask test`"]
async fn a_batch_for_a_deleted_queue_is_not_confirmed_until_the_queue_is_back() {
    let broker = TestBroker::shared();
    let bus = connect(&broker.url()).await;
    bus.publish("a".into()).await.unwrap();
    broker.delete().await.unwrap();
    assert!(matches!(bus.publish("b".into()).await, Err(BusError::Unconfirmed(_))));
    publish_until_confirmed(&bus, "b").await;
    let (shelf, _consuming) = Shelf::default().attach(&bus);
    shelf.await_exactly(&["b"]).await;
}

#[tokio::test]
#[ignore = "needs RabbitMQ: run `cargo xtask test`"]
async fn a_rush_of_changes_shares_a_few_messages() {
    let broker = TestBroker::shared();
    let (sender, receiver) = (connect(&broker.url()).await, connect(&broker.url()).await);
    let mut changes = receiver.changes();
    (0..5000).for_each(|n| sender.announce(link(&format!("code-{n}"))));
    let (mut heard, mut messages) = (HashSet::new(), 0);
    while heard.len() < 5000 {
        let Change::Links(keys) = next(&mut changes).await else { panic!("only links changed") };
        heard.extend(keys.iter().cloned());
        messages += 1;
    }
    assert!(messages < 10, "{messages} messages");

    (0..20_000).for_each(|n| sender.announce(link(&format!("code-{n}"))));
    assert!(matches!(next(&mut changes).await, Change::Links(_)));
    assert_eq!(next(&mut changes).await, Change::Missed, "it stands for those past the limit");
}

#[tokio::test]
#[ignore = "needs RabbitMQ: run `cargo xtask test`"]
async fn a_change_in_an_unknown_format_makes_everything_stale() {
    let broker = TestBroker::shared();
    let bus = connect(&broker.url()).await;
    let mut changes = bus.changes();
    broker.inject("changes", br#"{"format":2,"sender":1,"changes":[]}"#).await.unwrap();
    assert_eq!(next(&mut changes).await, Change::Missed);
}

#[tokio::test]
#[ignore = "needs RabbitMQ: run `cargo xtask test`"]
async fn after_a_cut_a_process_learns_of_the_gap_and_sends_what_waited() {
    let broker = TestBroker::shared();
    let (relay, relayed) = broker.relayed().unwrap();
    let (cut_off, other) = (connect(&relayed).await, connect(&broker.url()).await);
    let (shelf, _consuming) = Shelf::default().attach(&cut_off);
    relay.cut();
    assert!(matches!(cut_off.publish("lost".into()).await, Err(BusError::Unconfirmed(_))));
    other.publish("a".into()).await.unwrap();
    cut_off.announce(link("meanwhile"));

    let (mut here, mut there) = (cut_off.changes(), other.changes());
    relay.restore();
    assert_eq!(next(&mut here).await, Change::Missed);
    assert_eq!(next(&mut there).await, link("meanwhile"));
    other.announce(Change::Directory);
    assert_eq!(next(&mut here).await, Change::Directory);
    publish_until_confirmed(&cut_off, "b").await;
    eventually("both batches", async || {
        let stored: HashSet<_> = shelf.stored.lock().iter().cloned().collect();
        if stored == ["a".into(), "b".into()].into() { Ok(()) } else { Err(stored) }
    })
    .await;
}

#[tokio::test]
#[ignore = "needs RabbitMQ: run `cargo xtask test`"]
async fn a_broker_that_falls_silent_is_given_up() {
    let broker = TestBroker::shared();
    let (relay, relayed) = broker.relayed().unwrap();
    let bus = connect(&format!("{relayed}&heartbeat=1")).await;
    let mut changes = bus.changes();
    publish_until_confirmed(&bus, "a").await;
    relay.stall();
    assert!(matches!(bus.publish("b".into()).await, Err(BusError::Unconfirmed(_))));
    assert!(matches!(bus.publish("b".into()).await, Err(BusError::Unconfirmed(_))));
    relay.restore();
    assert_eq!(next(&mut changes).await, Change::Missed);
    publish_until_confirmed(&bus, "b").await;
}

/// One test, since a broker of its own takes seconds to start.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs RabbitMQ's programs: run `cargo xtask test`"]
async fn with_own_rabbitmq_over_tls_confirmed_batches_outlive_a_memory_alarm_and_a_kill() {
    let certificate = Certificate::new().unwrap();
    let mut server = RabbitMq::secured(&certificate).unwrap();
    let url = format!("{}?ca={}", server.url(), certificate.authority().display());
    let refusal =
        async |url: String| DeadLetters::open(&url.parse().unwrap()).await.err().unwrap().to_string();
    assert!(refusal(server.url()).await.contains("certificate"));
    assert!(refusal(url.replace(":guest@", ":wrong@")).await.contains("ACCESS"));

    let bus = connect(&url).await;
    bus.publish("a".into()).await.unwrap();
    server.set_memory_alarm(true).unwrap();
    assert!(bus.publish("b".into()).await.is_err());
    let Err(BusError::Unconfirmed(cause)) = bus.publish("c".into()).await else { panic!("it was taken") };
    assert_eq!(cause.to_string(), "the broker is short of memory or disk");
    server.set_memory_alarm(false).unwrap();
    publish_until_confirmed(&bus, "c").await;

    server.await_queues_saved();
    server.restart().unwrap();
    let (shelf, _consuming) = Shelf::default().attach(&bus);
    eventually("the confirmed batches", async || {
        let stored = shelf.stored.lock().clone();
        if ["a", "c"].iter().all(|batch| stored.contains(&Into::into(*batch))) { Ok(()) } else { Err(stored) }
    })
    .await;
}
