//! Top links, misses and single clicks.

use firn_core::link::Origin;
use firn_core::stats::{Block, Click};
use firn_core::{Destination, Domain, Id, Link, LinkKey, UnixMillis};
use firn_store::clicks::{Batch, Enough};
use firn_testbed::{Backend, TestApp, TestStore, eventually, on_both_stores};
use serde_json::{Value, json};

use super::{domain, link, pairs, record_past, visit};

on_both_stores!(lists_page_through_everything_once);

async fn all_pages(app: &TestApp, path: &str) -> Value {
    let (mut items, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = app.get(&format!("{path}&limit=2&cursor={cursor}")).await.expect(200).json;
        items.extend(page["items"].as_array().unwrap().iter().cloned());
        let Some(next) = page["next_cursor"].as_str() else { return items.into() };
        cursor = next.into();
    }
}

async fn lists_page_through_everything_once(backend: Backend) {
    let app = TestApp::start(backend).await;
    let domain = domain(&app).await;
    for (code, visits) in [("a", 1), ("gone", 4), ("b", 3), ("c", 2), ("idle", 0)] {
        link(&app, json!({ "domain": domain, "code": code })).await;
        for _ in 0..visits {
            visit(&app, &format!("{code}?utm_source=%3Dcmd,%22x%22"), &[("host", &domain)]).await.expect(302);
        }
    }
    for path in ["old/page", "old/page", "%EB%A9%94%EB%89%B4", "typo", "typo", "typo"] {
        visit(&app, path, &[("host", &domain)]).await.expect(404);
    }
    app.delete(&format!("/links/gone?domain={domain}")).await.expect(204);
    app.await_clicks(&format!("domain={domain}"), 10).await;

    let top = all_pages(&app, &format!("/stats/top?domain={domain}")).await;
    assert_eq!(pairs(&top, "code", "clicks"), "gone=4, b=3, c=2, a=1");
    assert_eq!([&top[0]["deleted"], &top[1]["deleted"]], [true, false]);
    let living = all_pages(&app, &format!("/stats/top?domain={domain}&with_deleted=false")).await;
    assert_eq!(pairs(&living, "code", "clicks"), "b=3, c=2, a=1");
    let totals = app.get(&format!("/stats/totals?domain={domain}&codes=idle,nope,c")).await.json;
    assert_eq!(pairs(&totals["items"], "code", "clicks"), "idle=0, c=2");
    eventually("the misses", async || {
        let misses =
            pairs(&all_pages(&app, &format!("/stats/misses?domain={domain}")).await, "code", "requests");
        if misses == "typo=3, old/page=2, 메뉴=1" { Ok(()) } else { Err(misses) }
    })
    .await;

    let clicks = all_pages(&app, &format!("/stats/clicks?domain={domain}")).await;
    let codes: String =
        clicks.as_array().unwrap().iter().map(|click| &click["code"].as_str().unwrap()[..1]).collect();
    assert_eq!((codes.as_str(), &clicks[0]["utm_source"]), ("ccbbbgggga", &json!("=cmd,\"x\"")));
    assert_eq!(app.get(&format!("/stats/clicks?domain={domain}&bot=true")).await.json["items"], json!([]));

    let csv = app.run(&["stats", "--csv", "--domain", &domain]);
    assert!(csv.starts_with("at,link_id,domain,code,bot,country,") && csv.lines().count() == 11, "{csv}");
    assert!(csv.lines().skip(1).all(|line| line.contains(r#",link,"'=cmd,""x""","#)), "{csv}");
    assert!(app.run(&["stats", "--top", "--domain", &domain]).contains(&format!("https://{domain}/b")));
    assert!(
        app.run(&["stats", "--top", "--csv", "--domain", &domain])
            .contains(&format!("\n3,0,https://{domain}/b,"))
    );
    link(&app, json!({ "domain": domain, "code": "typo" })).await;
    let misses = app.run(&["stats", "--misses", "--limit", "2", "--domain", &domain]);
    assert!(
        misses.contains("old/page")
            && misses.matches("(exists now)").count() == 1
            && misses.contains("There are more"),
        "{misses}"
    );
}

#[tokio::test]
async fn a_csv_of_many_pieces_holds_every_click_of_one_millisecond() {
    let app = TestApp::start(Backend::Sqlite).await;
    let now = UnixMillis::now().to_string();
    record_past(&app, &link(&app, json!({})).await, &vec![now.as_str(); 33_000]).await;
    assert_eq!(app.get("/stats/clicks?format=csv").await.expect(200).text.lines().count(), 33_001);
}

/// The links are few enough for a test, and more than one page, one `IN` list or one SQL statement holds.
#[tokio::test]
async fn a_tag_on_very_many_links_counts_their_few_clicks() {
    const LINKS: u64 = 33_000;
    let place = TestStore::private(Backend::Sqlite).await;
    let (store, now) = (place.open().await, UnixMillis::now());
    let url = Destination::parse("https://example.com/", &[]).unwrap();
    let link = |number: u64| {
        let key = LinkKey { domain: Domain::Default, code: number.to_string().parse().unwrap() };
        let link =
            Link::new(Id::from_bits(number), key, Origin::Imported, url.clone(), UnixMillis(number as i64));
        Link { tags: vec!["moved".into()], imported_clicks: 2, ..link }
    };
    let links: Vec<_> = (1..=LINKS).map(link).collect();
    store.links.insert_all(&links).await.unwrap();
    store.clicks.record_imported(&links).await.unwrap();
    let mut clicks = Block::default();
    for link in links.iter().step_by(links.len() / 10) {
        let (link, domain) = (link.id, &link.domain);
        clicks.push(&Click { at: now, link, domain, bot: false, visitor: None, values: Default::default() });
    }
    store.clicks.record(Batch { id: 1, clicks, remember_until: now }).await.unwrap();
    store.clicks.flush(now, Enough::Anything).await.unwrap();
    let stats = TestApp::on(Backend::Sqlite).start_on(place).get("/stats?tag=moved").await.json;
    assert_eq!([&stats["clicks"], &stats["imported_clicks"]], [10, 2 * LINKS]);
}
