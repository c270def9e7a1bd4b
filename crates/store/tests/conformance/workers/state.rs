use firn_core::UnixMillis;
use firn_core::snowflake::{Layout, Node, WorkerRow};
use firn_store::Swap;
use firn_store::codes::{Counter, Shelf};
use firn_store::workers::{IdState, OtherLayout, RecordedLayout, restore_id_state, save_id_state};
use firn_testbed::{Backend, TestStore, on_both_stores};

on_both_stores!(a_restore_keeps_the_layout_and_gives_out_nothing_again);

async fn a_restore_keeps_the_layout_and_gives_out_nothing_again(backend: Backend) {
    let (layout, now, wild) = (Layout::new(UnixMillis(5), 0), UnixMillis(1_000_000), UnixMillis(9_000_000));
    let source = firn_store::sqlite::in_memory().unwrap();
    source.registry.set(&RecordedLayout(layout)).await.unwrap();
    for (node, until) in [(1, UnixMillis(100)), (2, wild)] {
        assert_eq!(
            source.workers.swap(&WorkerRow::unused(Node(node)).vacated(until)).await.unwrap(),
            Swap::Done
        );
    }
    let (old_key, _) = Counter::reserve(&source.registry, 500).await.unwrap();
    let state = save_id_state(&source).await.unwrap();

    let place = TestStore::private(backend).await;
    let target = place.open().await;
    target.registry.set(&Shelf { number: 0, codes: vec!["pooled".parse().unwrap()] }).await.unwrap();
    for _repeat in 0..2 {
        restore_id_state(&target, &state, now).await.unwrap().unwrap();
    }
    let restored = save_id_state(&target).await.unwrap();
    assert_eq!(restored.layout, Some(layout));
    assert_eq!(restored.reserved_until, [(Node(1), UnixMillis(1_001_000)), (Node(2), wild)]);
    assert_eq!(target.registry.all::<Shelf>().await.unwrap(), [Shelf { number: 0, codes: Vec::new() }]);

    let foreign = IdState { layout: Some(Layout::DEFAULT), counter: 9000, ..state };
    let refusal = OtherLayout { saved: Layout::DEFAULT, recorded: layout };
    assert_eq!(restore_id_state(&target, &foreign, wild).await.unwrap(), Err(refusal));
    assert_eq!(save_id_state(&target).await.unwrap(), restored);

    let (new_key, numbers) = Counter::reserve(&target.registry, 1).await.unwrap();
    assert_eq!(numbers, 500..501);
    assert_ne!(new_key, old_key);
}
