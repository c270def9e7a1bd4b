use std::collections::BTreeSet;
use std::time::Duration;

use firn_core::stats::{Block, Click};
use firn_core::{Domain, UnixMillis};
use firn_store::clicks::Batch;
use firn_testbed::{Answer, BROWSER, Backend, TestApp, on_both_stores};
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use super::{read_feed, shorten, workspace};

on_both_stores!(a_burst_comes_once_and_as_the_list_of_clicks_shows_it);

const DAY: Duration = Duration::from_secs(24 * 3600);

async fn a_burst_comes_once_and_as_the_list_of_clicks_shows_it(backend: Backend) {
    let app = TestApp::start(backend).await;
    let (ours, theirs) = (workspace(&app).await, workspace(&app).await);
    let code = ours
        .shorten(json!({ "url": "https://example.com/?utm_source=a%22%5C%C3%BC", "tags": ["sale"] }))
        .await;
    let (other, foreign) = (
        ours.shorten(json!({ "url": "example.com" })).await,
        theirs.shorten(json!({ "url": "example.com" })).await,
    );
    let (none, start) = read_feed(&ours, "", String::new()).await;
    assert_eq!(none, [Value::Null; 0]);

    join_all((0..94).map(|_| app.visit(&code))).await;
    app.visit(&other).await;
    app.visit(&foreign).await;
    Answer::to(app.public(Method::GET, &code).header("user-agent", "curl/8")).await;
    Answer::to(app.public(Method::GET, "no-such-code").header("user-agent", BROWSER)).await;
    firn_testbed::eventually("the bot", async || {
        Some(ours.get("/stats").await.all_clicks()).filter(|&all| all == 96).ok_or("")
    })
    .await;

    let (mut clicks, end) = read_feed(&ours, "limit=7", start.clone()).await;
    assert_eq!(clicks.iter().map(|click| click["id"].as_str()).collect::<BTreeSet<_>>().len(), 96);
    let mut listed = ours.get("/stats/clicks?limit=1000").await.json["items"].as_array().unwrap().clone();
    for list in [&mut clicks, &mut listed] {
        list.sort_by_key(|click| click["id"].to_string());
    }
    assert_eq!(clicks, listed);
    let csv = ours.get("/stats/clicks?format=csv").await.text;
    assert!(clicks.iter().all(|click| csv.contains(&format!(",{}\n", click["id"].as_str().unwrap()))));
    for (query, count) in
        [("tag=sale", 95), (&format!("code={other}"), 1), ("bot=true", 1), ("bot=false", 95)]
    {
        assert_eq!(read_feed(&ours, query, start.clone()).await.0.len(), count, "{query}");
    }

    let now = ours.get("/stats/feed?cursor=now").await.expect(200).text_at("/next_cursor");
    app.visit(&other).await;
    ours.await_clicks("", 96).await;
    for cursor in [end, now] {
        let (later, _) = read_feed(&ours, "", cursor).await;
        assert_eq!(Vec::from_iter(later.iter().map(|click| &click["code"])), [&json!(other)]);
    }
}

#[tokio::test]
async fn a_late_batch_comes_last_and_a_cursor_behind_the_retention_is_told_so() {
    let mut app = TestApp::start(Backend::Sqlite).await;
    shorten(&app, "docs").await;
    app.visit("docs").await;
    app.await_clicks("", 1).await;
    let (_, cursor) = read_feed(&app, "", String::new()).await;

    let (mut clicks, link) = (Block::default(), app.get("/links/docs").await.text_at("/id").parse().unwrap());
    let times = [UnixMillis::now() - DAY * 9, UnixMillis::now() - DAY * 8];
    for at in times {
        clicks.push(&Click {
            at,
            link,
            domain: &Domain::Default,
            bot: false,
            visitor: None,
            values: Default::default(),
        });
    }
    let batch = Batch { id: rand::random(), clicks, remember_until: UnixMillis::now() + DAY };
    app.store.open().await.clicks.record(batch).await.unwrap();
    let first = app.get(&format!("/stats/feed?limit=1&cursor={cursor}")).await.expect(200);
    assert_eq!((first.text_at("/items/0/at"), &first.json["has_more"]), (times[0].to_string(), &json!(true)));

    app.process.kill();
    let (_server, api) =
        TestApp::on(Backend::Sqlite).flags(&["--click-retention", "2d"]).launch(&app.store, &app.key);
    let refusal = api.get(&format!("/stats/feed?cursor={}", first.text_at("/next_cursor"))).await;
    assert_eq!(refusal.expect_problem(410, "older than the retention").json["code"], "cursor_expired");
    assert_eq!(read_feed(&api, "", String::new()).await.0.len(), 1);
    for query in [
        "cursor=nonsense",
        &format!("cursor={}", &cursor[..cursor.len() - 2]),
        "limit=0",
        "limit=100001",
        "from=2026-01-01",
    ] {
        api.get(&format!("/stats/feed?{query}")).await.expect_problem(422, query.split('=').next().unwrap());
    }
}
