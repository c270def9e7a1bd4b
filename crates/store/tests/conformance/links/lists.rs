use firn_core::{Destination, Id, Link, UnixMillis};
use firn_store::Swap;
use firn_store::links::{LinkQuery, Search};
use firn_testbed::{Backend, on_both_stores, unique};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::Fixture;

on_both_stores!(
    pages_hold_every_link_once_newest_first_however_the_dates_fall,
    lists_follow_edits_deletions_and_purges,
    a_search_finds_the_beginnings_of_words,
    tags_are_listed_while_a_link_carries_them,
);

impl Fixture {
    pub(super) fn query(&self) -> LinkQuery {
        LinkQuery { domains: Some(vec![self.domain.clone()]), limit: 50, ..LinkQuery::default() }
    }

    pub(super) async fn every_page(&self, mut query: LinkQuery) -> Vec<Link> {
        let mut links = Vec::new();
        loop {
            let page = self.links.list(&query).await.unwrap();
            assert!(page.links.len() <= query.limit);
            links.extend(page.links);
            // As a client holds it.
            query.cursor = page.next.map(|cursor| cursor.to_string().parse().unwrap());
            if query.cursor.is_none() {
                return links;
            }
        }
    }

    async fn codes(&self, query: LinkQuery) -> Vec<String> {
        let mut codes: Vec<_> =
            self.every_page(query).await.iter().map(|link| link.code.to_string()).collect();
        codes.sort();
        codes
    }
}

async fn pages_hold_every_link_once_newest_first_however_the_dates_fall(backend: Backend) {
    let f = Fixture::new(backend).await;
    let mut random = StdRng::seed_from_u64(7);
    let mut ids: Vec<_> = (0..90).map(|_| Id::from_bits(rand::random())).collect();
    ids.sort();
    let links: Vec<_> = (0..90)
        .map(|n| {
            // The same instant, the same few minutes, and years apart.
            let spread = [1, 300_000, 300_000_000_000][n % 3];
            let created_at = UnixMillis(1_400_000_000_000 + random.random_range(0..spread));
            Link { id: ids[n], created_at, ..f.link(&format!("n{n}")) }
        })
        .collect();
    f.links.insert_all(&links).await.map(drop).unwrap();
    let mut expected = links;
    expected.sort_by_key(|link| std::cmp::Reverse((link.created_at, link.id)));
    for limit in [7, 30, 1000] {
        assert_eq!(f.every_page(LinkQuery { limit, ..f.query() }).await, expected, "pages of {limit}");
    }
    assert_eq!(f.links.list(&LinkQuery { limit: 90, ..f.query() }).await.unwrap().next, None);
}

async fn lists_follow_edits_deletions_and_purges(backend: Backend) {
    let f = Fixture::new(backend).await;
    let (red, blue) = (unique("red"), unique("blue"));
    let tagged = async |tag: &String| {
        let codes = f.codes(LinkQuery { tag: Some(tag.clone()), domains: None, ..f.query() }).await;
        assert_eq!(f.links.tagged(tag).await.unwrap().len(), codes.len());
        codes
    };
    let leading_to = async |url: &Destination| {
        f.codes(LinkQuery { url: Some(url.clone()), domains: None, ..f.query() }).await
    };
    let a = f.stored(Link { tags: vec![red.clone()], ..f.link("a") }).await;
    let b = f.stored(Link { tags: vec![red.clone(), blue.clone()], ..f.link("b") }).await;
    // The loser of a code is in no list.
    let _ = f.links.insert(&Link { tags: vec![blue.clone()], ..f.link("a") }).await.unwrap();
    assert_eq!(tagged(&red).await, ["a", "b"]);
    assert_eq!(tagged(&blue).await, ["b"]);

    let moved = f.edit(&a, |link| (link.tags, link.url) = (vec![blue.clone()], b.url.clone())).await;
    assert_eq!(tagged(&red).await, ["b"]);
    assert_eq!(leading_to(&a.url).await, [""; 0]);
    assert_eq!(leading_to(&b.url).await, ["a", "b"]);
    let back = f.edit(&moved, |link| link.tags = vec![red.clone()]).await;
    assert_eq!(tagged(&red).await, ["a", "b"]);

    let tombstone = f.edit(&b, |link| link.deleted = true).await;
    assert_eq!(tagged(&red).await, ["a"]);
    assert_eq!(f.codes(f.query()).await, ["a"]);
    assert_eq!(f.links.get(&b.key()).await.unwrap(), Some(tombstone));
    assert_eq!(f.links.purge(&back).await.unwrap(), Swap::Done);
    assert_eq!(tagged(&red).await, [""; 0]);
    assert_eq!(f.codes(f.query()).await, [""; 0]);
}

async fn a_search_finds_the_beginnings_of_words(backend: Backend) {
    let f = Fixture::new(backend).await;
    let link = |code, title: &str, url| Link {
        title: Some(title.into()),
        url: Destination::parse(url, &[]).unwrap(),
        ..f.link(code)
    };
    let sale = f
        .stored(link("SpringSale", "Übergrößen \"AND\" 50% off", "https://shop.example/summer-collection"))
        .await;
    f.stored(link("tokyo", "東京の地図 🌱", "https://maps.example/annual plan")).await;
    f.stored(Link { tags: vec!["Newsletter".into()], ..link("q4", "Summary", "https://example.com/") }).await;
    let found = async |text| f.codes(LinkQuery { search: Some(Search::new(text)), ..f.query() }).await;
    for (text, codes) in [
        ("springs", &["SpringSale"][..]),
        ("ÜBERG", &["SpringSale"]),
        ("summ", &["SpringSale", "q4"]),
        ("summer coll", &["SpringSale"]),
        ("collections", &[]),
        ("\"and\" 50%*", &["SpringSale"]),
        ("q4", &["q4"]),
        ("newsl", &["q4"]),
        ("地図", &["tokyo"]),
        ("🌱", &["tokyo"]),
        ("plan", &["tokyo"]),
        ("https://maps.example/annual%20plan", &["tokyo"]),
    ] {
        assert_eq!(found(text).await, codes, "searching for {text}");
    }
    f.edit(&sale, |link| link.title = Some("Winter".into())).await;
    assert_eq!(found("überg").await, [""; 0]);
    assert_eq!(found("winter").await, ["SpringSale"]);
}

async fn tags_are_listed_while_a_link_carries_them(backend: Backend) {
    let f = Fixture::new(backend).await;
    let stem = unique("~tag");
    let [a, b, c] = ["a", "b", "c"].map(|end| format!("{stem}{end}"));
    let own = [f.domain.clone()];
    let link = f.stored(Link { tags: vec![c.clone(), a.clone(), b.clone()], ..f.link("x") }).await;
    assert_eq!(f.links.tags(None, &stem, 2).await.unwrap(), [a.clone(), b.clone()]);
    assert_eq!(f.links.tags(Some(&own), &b, 5).await.unwrap(), std::slice::from_ref(&c));
    let elsewhere = [firn_core::Domain::Named("elsewhere.example".parse().unwrap())];
    assert_eq!(f.links.tags(Some(&elsewhere), &stem, 5).await.unwrap(), [""; 0]);
    f.edit(&link, |link| link.tags.retain(|tag| *tag != b)).await;
    assert_eq!(f.links.tags(Some(&own), &stem, 5).await.unwrap(), [a, c]);
}
