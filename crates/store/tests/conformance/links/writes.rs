use std::pin::Pin;

use firn_core::link::Origin;
use firn_core::{Link, UnixMillis};
use firn_store::Swap;
use firn_store::links::{Claim, Reservation};
use firn_store::scylla;
use firn_testbed::servers::Relay;
use firn_testbed::{Backend, on_both_stores, unique};
use futures_util::FutureExt;
use futures_util::future::{join_all, maybe_done};

use super::{Fixture, next_version};

on_both_stores!(
    a_link_comes_back_whole_by_key_and_by_id,
    lookups_at_once_each_get_their_own_answer_even_if_the_first_gives_up,
    a_taken_code_is_never_overwritten_and_a_repeated_insert_wins_again,
    racing_inserts_of_one_code_have_one_winner,
    racing_edits_of_one_version_have_one_winner,
    only_chosen_codes_are_found_in_another_case,
    history_is_newest_first_and_holds_only_what_happened,
    a_purge_frees_the_code_and_is_remembered,
    a_reservation_has_one_holder_until_it_is_replaced,
);

async fn a_link_comes_back_whole_by_key_and_by_id(backend: Backend) {
    let f = Fixture::new(backend).await;
    let link = Link {
        title: Some("Früh\0jahr '; DROP TABLE links; --".into()),
        tags: vec!["a b".into(), "🌱".into()],
        expires_at: Some(UnixMillis(1_900_000_000_123)),
        max_clicks: Some(3),
        ..f.link("메뉴/봄")
    };
    assert_eq!(f.links.get(&link.key()).await.unwrap(), None);
    let link = f.stored(link).await;
    let reopened = f.store.open().await.links;
    assert_eq!(reopened.get(&link.key()).await.unwrap().as_ref(), Some(&link));
    assert_eq!(reopened.get_by_id(link.id).await.unwrap(), Some(link));

    let usual = Link { domain: firn_core::Domain::Default, ..f.link("any") };
    let usual = Link { code: usual.id.base62().parse().unwrap(), ..usual };
    assert_eq!(reopened.get_by_id(usual.id).await.unwrap(), None);
    let usual = f.edit(&f.stored(usual).await, |link| link.disabled = true).await;
    assert_eq!(reopened.history(usual.id, u32::MAX, 9).await.unwrap().len(), 1);
    assert_eq!(reopened.get_by_id(usual.id).await.unwrap(), Some(usual));
}

async fn lookups_at_once_each_get_their_own_answer_even_if_the_first_gives_up(backend: Backend) {
    let f = Fixture::new(backend).await;
    let links: Vec<_> = (0..150).map(|number| f.link(&format!("c{number}"))).collect();
    f.links.insert_all(&links[50..]).await.unwrap();
    let keys: Vec<_> = links.iter().map(Link::key).collect();
    let (relay, store) = match f.store.relayed() {
        Some((relay, url)) => (Some(relay), scylla::open(&url.parse().unwrap()).await.unwrap().links),
        None => (None, f.links.clone()),
    };
    // On SQLite they wait for the first, which leads them. A CQL server could answer before this thread looks.
    relay.iter().for_each(Relay::stall);
    let mut lookups: Vec<_> = keys.iter().map(|key| maybe_done(store.get(key))).collect();
    for lookup in &mut lookups[..10] {
        assert!(lookup.now_or_never().is_none());
    }
    drop(lookups.remove(0));
    relay.iter().for_each(Relay::restore);
    join_all(&mut lookups).await;
    for (lookup, number) in lookups.iter_mut().zip(1..) {
        let found = Pin::new(lookup).take_output().unwrap().unwrap();
        assert_eq!(found.as_ref(), (number >= 50).then(|| &links[number]));
    }
}

async fn a_taken_code_is_never_overwritten_and_a_repeated_insert_wins_again(backend: Backend) {
    let f = Fixture::new(backend).await;
    let (first, second, other) = (f.link("launch"), f.link("launch"), f.link("Launch"));
    let claims = f.links.insert_all(&[first.clone(), second.clone(), other, first.clone()]).await.unwrap();
    assert_eq!(claims, [Claim::Won, Claim::Taken(Box::new(first.clone())), Claim::Won, Claim::Won]);
    assert_eq!(f.links.get(&first.key()).await.unwrap(), Some(first));
    assert_eq!(f.links.get_by_id(second.id).await.unwrap(), None);
}

async fn racing_inserts_of_one_code_have_one_winner(backend: Backend) {
    let f = Fixture::new(backend).await;
    let processes = [f.links.clone(), f.store.open().await.links];
    let racers: Vec<_> = (0..50).map(|_| f.link("race")).collect();
    let claims =
        join_all(racers.iter().zip(processes.iter().cycle()).map(|(link, store)| store.insert(link))).await;
    let holder = f.links.get(&racers[0].key()).await.unwrap().unwrap();
    for (link, claim) in racers.iter().zip(claims) {
        let expected = if *link == holder { Claim::Won } else { Claim::Taken(Box::new(holder.clone())) };
        assert_eq!(claim.unwrap(), expected);
    }
    assert!(racers.contains(&holder));
}

async fn racing_edits_of_one_version_have_one_winner(backend: Backend) {
    let f = Fixture::new(backend).await;
    let processes = [f.links.clone(), f.store.open().await.links];
    let old = f.stored(f.link("edited")).await;
    let edits: Vec<_> =
        (0..10).map(|n| next_version(&old, |link| link.title = Some(n.to_string()))).collect();
    let racers = edits
        .iter()
        .zip(processes.iter().cycle())
        .map(|((new, event), store)| store.replace(&old, new, event));
    let swaps = join_all(racers).await;
    let winners: Vec<_> =
        edits.iter().zip(swaps).filter(|(_, swap)| *swap.as_ref().unwrap() == Swap::Done).collect();
    let [((new, event), _)] = &winners[..] else { panic!("{} winners", winners.len()) };
    assert_eq!(f.links.get(&old.key()).await.unwrap().as_ref(), Some(new));
    assert_eq!(f.links.history(old.id, u32::MAX, 10).await.unwrap(), std::slice::from_ref(event));
}

async fn only_chosen_codes_are_found_in_another_case(backend: Backend) {
    let f = Fixture::new(backend).await;
    let like = async |code: &str| f.links.chosen_like(&f.domain, &code.parse().unwrap()).await.unwrap();
    f.stored(Link { origin: Origin::Generated, ..f.link("aBc") }).await;
    f.stored(Link { origin: Origin::Imported, ..f.link("AbC") }).await;
    assert_eq!(like("abc").await, []);

    let street = f.stored(f.link("Straße")).await;
    let street = f.edit(&street, |link| link.deleted = true).await;
    assert_eq!(like("STRASSE").await, [street]);
    for code in ["menu", "MENU", "mEnu"] {
        f.stored(f.link(code)).await;
    }
    assert_eq!(like("Menu").await.len(), 2);
}

async fn history_is_newest_first_and_holds_only_what_happened(backend: Backend) {
    let f = Fixture::new(backend).await;
    // It starts just short of where CQL begins another partition.
    let first = f.stored(Link { version: 997, ..f.link("story") }).await;
    let mut link = first.clone();
    for _ in 0..5 {
        link = f.edit(&link, |link| link.disabled ^= true).await;
    }
    let (late, event) = next_version(&first, |link| link.title = Some("late".into()));
    assert_eq!(f.links.replace(&first, &late, &event).await.unwrap(), Swap::Stale);

    let history = async |before, limit| f.links.history(link.id, before, limit).await.unwrap();
    let versions = async |before, limit| {
        history(before, limit).await.iter().map(|event| event.version).collect::<Vec<_>>()
    };
    assert_eq!(versions(u32::MAX, 10).await, [1002, 1001, 1000, 999, 998]);
    assert_eq!(versions(u32::MAX, 1).await, [1002]);
    assert_eq!(versions(1002, 3).await, [1001, 1000, 999]);
    assert!(!history(u32::MAX, 10).await.contains(&event));
}

async fn a_purge_frees_the_code_and_is_remembered(backend: Backend) {
    let f = Fixture::new(backend).await;
    let first = f.stored(f.link("gone")).await;
    let edited = f.edit(&first, |link| link.disabled = true).await;
    assert_eq!(f.links.purge(&first).await.unwrap(), Swap::Stale);
    assert_eq!(f.links.purge(&edited).await.unwrap(), Swap::Done);

    let heir = f.link("gone");
    assert!(!f.links.was_purged(heir.id).await.unwrap());
    let heir = f.stored(heir).await;
    assert!(f.links.was_purged(first.id).await.unwrap());
    assert_eq!(f.links.get_by_id(first.id).await.unwrap(), None);
    assert_eq!(f.links.history(first.id, u32::MAX, 10).await.unwrap(), []);
    assert_eq!(f.links.chosen_like(&f.domain, &heir.code).await.unwrap(), std::slice::from_ref(&heir));

    let (ghost, event) = next_version(&first, |_| {});
    assert_eq!(f.links.replace(&first, &ghost, &event).await.unwrap(), Swap::Stale);
    assert_eq!(f.links.get(&heir.key()).await.unwrap(), Some(heir));
}

async fn a_reservation_has_one_holder_until_it_is_replaced(backend: Backend) {
    let f = Fixture::new(backend).await;
    let name = unique("reservation");
    let wanted: Vec<_> =
        (0..12).map(|n| Reservation { request: n.to_string(), link: f.link("reserved") }).collect();
    assert_eq!(f.links.reservation(&name).await.unwrap(), None);
    let answers = join_all(wanted.iter().map(|wanted| f.links.reserve(&name, None, wanted))).await;
    let holder = f.links.reservation(&name).await.unwrap().unwrap();
    assert!(wanted.contains(&holder));
    assert!(answers.into_iter().all(|answer| answer.unwrap() == holder));

    let next = Reservation { request: "next".into(), link: f.link("next") };
    assert_eq!(f.links.reserve(&name, Some(next.link.id), &next).await.unwrap(), holder);
    assert_eq!(f.links.reserve(&name, Some(holder.link.id), &next).await.unwrap(), next);
}
