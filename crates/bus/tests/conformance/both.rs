//! What the `Bus` trait promises. `sender` and `receiver` are two processes, or the same one.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use firn_bus::{Bus, Change, LocalBus, RabbitBus};
use firn_testbed::eventually;
use firn_testbed::servers::TestBroker;

use crate::{Shelf, link, next, publish_until_confirmed};

macro_rules! on_both_transports {
    ($($test:ident),+ $(,)?) => {
        mod in_process {
            use super::*;
            $(#[tokio::test]
            async fn $test() {
                let bus: Arc<dyn Bus> = Arc::new(LocalBus::default());
                super::$test(bus.clone(), bus).await;
            })+
        }
        mod on_amqp {
            use super::*;
            $(#[tokio::test]
            #[ignore = "needs RabbitMQ: run `cargo xtask test`"]
            async fn $test() {
                let broker = TestBroker::shared();
                let url = broker.url().parse().unwrap();
                super::$test(RabbitBus::connect(&url).await, RabbitBus::connect(&url).await).await;
            })+
        }
    };
}

on_both_transports!(
    a_confirmed_batch_arrives_byte_for_byte,
    a_batch_is_stored_once_the_store_is_back,
    an_undecodable_batch_blocks_nothing,
    a_change_reaches_its_sender_and_the_others_once,
    a_change_announced_just_before_closing_is_heard,
);

async fn a_confirmed_batch_arrives_byte_for_byte(sender: Arc<dyn Bus>, receiver: Arc<dyn Bus>) {
    let (shelf, _consuming) = Shelf::default().attach(&receiver);
    let batch: Bytes = (0..2_000_000_u32).map(|n| (n % 251) as u8).collect();
    sender.publish(batch.clone()).await.unwrap();
    let stored = eventually("the batch", async || shelf.stored.lock().pop().ok_or(())).await;
    assert!(stored == batch);
}

async fn a_batch_is_stored_once_the_store_is_back(sender: Arc<dyn Bus>, receiver: Arc<dyn Bus>) {
    let (shelf, _consuming) = Shelf::down().attach(&receiver);
    let mend = async {
        shelf.await_tries(3).await;
        shelf.is_down.store(false, Ordering::SeqCst);
    };
    tokio::join!(publish_until_confirmed(&sender, "a"), mend);
    shelf.await_exactly(&["a"]).await;
}

async fn an_undecodable_batch_blocks_nothing(sender: Arc<dyn Bus>, receiver: Arc<dyn Bus>) {
    let (shelf, _consuming) = Shelf::default().attach(&receiver);
    for _ in 0..10 {
        let outcome = sender.publish("?".into()).await;
        assert!(!matches!(outcome, Err(firn_bus::BusError::Unconfirmed(_))), "it must not be sent again");
    }
    sender.publish("a".into()).await.unwrap();
    shelf.await_exactly(&["a"]).await;
    assert_eq!(shelf.tries.load(Ordering::SeqCst), 11);
}

async fn a_change_reaches_its_sender_and_the_others_once(sender: Arc<dyn Bus>, receiver: Arc<dyn Bus>) {
    let (mut here, mut there) = (sender.changes(), receiver.changes());
    for change in [link("메뉴"), Change::Directory, link("docs")] {
        sender.announce(change.clone());
        assert_eq!([next(&mut here).await, next(&mut there).await], [change.clone(), change]);
    }
}

async fn a_change_announced_just_before_closing_is_heard(sender: Arc<dyn Bus>, receiver: Arc<dyn Bus>) {
    let mut there = receiver.changes();
    sender.announce(link("last"));
    sender.close().await;
    assert_eq!(next(&mut there).await, link("last"));
}
