use firn_store::codes::{Counter, Shelf};
use firn_testbed::{Backend, TestStore, on_both_stores};
use futures_util::future::join_all;

on_both_stores!(racers_get_separate_ranges_of_one_counter, a_block_goes_to_one_claimant);

async fn racers_get_separate_ranges_of_one_counter(backend: Backend) {
    let place = TestStore::shared(backend).await;
    let stores = [place.open().await, place.open().await];
    let race = stores.iter().cycle().take(6).map(|store| Counter::reserve(&store.registry, 100));
    let mut reserved: Vec<_> = join_all(race).await.into_iter().map(Result::unwrap).collect();
    reserved.sort_by_key(|(_, numbers)| numbers.start);
    for pair in reserved.windows(2) {
        let [(key, numbers), (next_key, next_numbers)] = pair else { unreachable!() };
        assert_eq!((key, numbers.end - numbers.start), (next_key, 100));
        assert!(numbers.end <= next_numbers.start, "{numbers:?} overlaps {next_numbers:?}");
    }
}

async fn a_block_goes_to_one_claimant(backend: Backend) {
    let place = TestStore::shared(backend).await;
    let stores = [place.open().await, place.open().await];
    // No server that shares the keyspace uses so high a number.
    let shelf = Shelf { number: rand::random_range(100..=255), codes: vec!["first".parse().unwrap()] };
    stores[0].registry.set(&shelf).await.unwrap();
    let seen = Shelf::read(&stores[1].registry, shelf.number).await.unwrap().unwrap();
    let race = stores.iter().cycle().take(4).map(|store| Shelf::claim(&store.registry, seen.clone()));
    let blocks: Vec<_> = join_all(race).await.into_iter().filter_map(Result::unwrap).collect();
    assert_eq!(blocks, std::slice::from_ref(&shelf.codes));

    // The same codes again, so that only the revision tells the old sight from the new.
    stores[0].registry.set(&shelf).await.unwrap();
    assert_eq!(Shelf::claim(&stores[1].registry, seen).await.unwrap(), None);
}
