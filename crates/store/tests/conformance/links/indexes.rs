//! What the indexes of words and tags propose, however their writes fall.

use firn_core::{Id, Link, UnixMillis};
use firn_store::links::{Claim, LinkQuery, Search};
use firn_testbed::{Backend, on_both_stores, unique};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::Fixture;

on_both_stores!(
    a_rare_word_among_many_links_is_found_in_one_call_and_a_common_one_page_by_page,
    a_tags_report_has_exactly_the_links_that_carry_it,
);

/// More than CQL's index holds in its inbox, so some are in a segment and some are not.
async fn a_rare_word_among_many_links_is_found_in_one_call_and_a_common_one_page_by_page(backend: Backend) {
    let (f, mut random) = (Fixture::new(backend).await, StdRng::seed_from_u64(3));
    let first_id = f.link("any").id.get() >> 1;
    let mut link = |n: usize| Link {
        id: Id::from_bits(first_id + n as u64),
        title: Some(format!("plain {} serial{n:05}", if n.is_multiple_of(9) { "ninth" } else { "" })),
        created_at: UnixMillis(1_400_000_000_000 + random.random_range(0..100_000)),
        ..f.link(&format!("n{n}"))
    };
    let mut links: Vec<_> = (0..6500).map(&mut link).collect();
    for some in links.chunks(500) {
        f.links.insert_all(some).await.map(drop).unwrap();
    }
    for place in [9, 10, 6498] {
        links[place] = f.edit(&links[place], |link| link.title = Some("ninth needle".into())).await;
    }
    links[18] = f.edit(&links[18], |link| link.title = None).await;
    let query = |words: &str| LinkQuery { search: Some(Search::new(words)), limit: 100, ..f.query() };
    for (words, expected) in
        [("serial00001", 1), ("serial0600 plain", 10), ("needle", 3), ("serial00009", 0), ("zebra", 0)]
    {
        let page = f.links.list(&query(words)).await.unwrap();
        assert_eq!((page.links.len(), page.next), (expected, None), "{words}");
    }
    let found = f.every_page(query("ninth")).await;
    assert!(found.is_sorted_by_key(|link| std::cmp::Reverse(link.created_at)));
    let ids = |links: &[Link]| {
        let mut ids: Vec<Id> = links.iter().map(|link| link.id).collect();
        ids.sort();
        ids
    };
    links.retain(|link| link.title.as_ref().is_some_and(|title| title.contains("ninth")));
    assert_eq!(ids(&found), ids(&links));
}

async fn a_tags_report_has_exactly_the_links_that_carry_it(backend: Backend) {
    let (f, tag) = (Fixture::new(backend).await, unique("tag"));
    let expect = async |links: &[&Link]| {
        let mut found = f.links.tagged_with_deleted(&firn_core::Workspace::DEFAULT, &tag).await.unwrap();
        let mut expected: Vec<_> = links.iter().map(|link| (link.id, link.domain.clone())).collect();
        found.sort_by_key(|(id, _)| *id);
        expected.sort_by_key(|(id, _)| *id);
        assert_eq!(found, expected);
    };
    let tagged = |code| Link { tags: vec![tag.clone()], ..f.link(code) };
    let (a, b) = (f.stored(tagged("a")).await, f.stored(f.link("b")).await);
    // A generated code is tried without a read, so its loser has written its rows.
    let loser = Link { origin: firn_core::link::Origin::Generated, ..tagged("b") };
    assert_ne!(f.links.insert(&loser).await.unwrap(), Claim::Won);
    expect(&[&a]).await;

    let b = f.edit(&b, |link| link.tags = vec![tag.clone()]).await;
    let untagged = f.edit(&a, |link| link.tags.clear()).await;
    // A creation that is repeated late.
    assert_eq!(f.links.insert(&a).await.unwrap(), Claim::Won);
    expect(&[&b]).await;
    let a = f.edit(&untagged, |link| link.tags = vec![tag.clone()]).await;
    let tombstone = f.edit(&b, |link| link.deleted = true).await;
    expect(&[&a, &b]).await;
    let _ = f.links.purge(&tombstone).await.unwrap();
    expect(&[&a]).await;
}
