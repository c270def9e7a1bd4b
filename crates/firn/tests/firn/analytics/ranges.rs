//! Ranges, zones and what is refused.

use firn_core::UnixMillis;
use firn_testbed::{Backend, TestApp, on_both_stores};
use serde_json::json;

use super::{link, pairs, record_past};

on_both_stores!(days_are_those_of_the_named_zone, old_clicks_count_for_all_time_and_not_for_last_week);

async fn days_are_those_of_the_named_zone(backend: Backend) {
    let app = TestApp::start(backend).await;
    let link = link(&app, json!({})).await;
    record_past(&app, &link, &["2025-03-29T22:30:00Z", "2025-03-30T22:30:00Z", "2025-05-10T21:30:00-07:00"])
        .await;
    let stats = async |query: &str| {
        app.get(&format!("/stats?code={}&{query}", link.text_at("/code"))).await.expect(200).json
    };

    let berlin = stats("from=2025-03-29&to=2025-04-01&tz=Europe/Berlin").await;
    let days = "2025-03-28T23:00:00Z=1, 2025-03-29T23:00:00Z=0, 2025-03-30T22:00:00Z=1";
    assert_eq!(pairs(&berlin["series"], "start", "clicks"), days);

    let offset = stats("from=2025-05-10T00:00:00-07:00&to=2025-05-10T23:59:59-07:00").await;
    let echoed = [&offset["clicks"], &offset["from"], &offset["to"]];
    assert_eq!(echoed, [&json!(1), &json!("2025-05-10T07:00:00Z"), &json!("2025-05-11T07:00:00Z")]);

    // The + is not escaped, as in a URL that was typed.
    let nepal =
        stats("from=2025-03-30T04:20:00+05:45&to=2025-03-30T05:01:00+05:45&tz=Asia/Kathmandu&interval=hour")
            .await;
    assert_eq!(pairs(&nepal["series"], "start", "clicks"), "2025-03-29T22:15:00Z=1, 2025-03-29T23:15:00Z=0");
}

async fn old_clicks_count_for_all_time_and_not_for_last_week(backend: Backend) {
    let app = TestApp::start(backend).await;
    let link = link(&app, json!({})).await;
    record_past(&app, &link, &["2024-11-20T12:00:00Z"; 6]).await;
    let stats = async |query: &str| {
        app.get(&format!("/stats?code={}&{query}", link.text_at("/code"))).await.expect(200).json
    };
    let all_time = stats("interval=month").await;
    assert_eq!(
        (&all_time["clicks"], &all_time["series"][0]),
        (&json!(6), &json!({ "start": "2024-11-01T00:00:00Z", "clicks": 6 }))
    );

    let days_on = |days: i64| UnixMillis(UnixMillis::now().0 + days * 86_400_000);
    let week = stats(&format!("from={}&to={}", days_on(-6), days_on(3))).await;
    let series = week["series"].as_array().unwrap();
    let last: UnixMillis = series.last().unwrap()["start"].as_str().unwrap().parse().unwrap();
    assert!(week["clicks"] == 0 && series.len() >= 7 && days_on(-2) < last && last <= days_on(0), "{week}");
    assert_eq!(stats(&format!("from={}", days_on(2))).await["series"], json!([]));
}

#[tokio::test]
async fn a_bad_question_is_refused_with_its_cause() {
    let app = TestApp::start(Backend::Sqlite).await;
    let too_many = format!("/totals?ids={}", ["1"; 1001].join(","));
    for (query, words) in [
        ("?tz=Mars/Olympus", "tz: \"Mars/Olympus\" is not a time zone"),
        ("?from=2025-02-01&to=2025-01-01", "from: the range is reversed"),
        ("?from=yesterday", "from: expected a date"),
        ("?to=2025-02-30", "to: expected a date"),
        ("?from=2020-01-01&interval=hour", "interval: a series holds at most 10,000 points"),
        ("?interval=minute", "interval: unknown variant"),
        ("?contry=DE", "contry: unknown field"),
        ("?code=a&tag=b", "not for both"),
        ("?domain=nowhere.example", "is not registered"),
        ("/top?cursor=x", "cursor: expected"),
        ("/clicks?limit=1001", "limit: a page holds"),
        ("/misses?country=DE", "country: unknown field"),
        ("/totals?ids=x", "ids: an ID is"),
        (&too_many, "ids: ask for at most 1000"),
    ] {
        app.get(&format!("/stats{query}")).await.expect_problem(422, words);
    }
    for query in [
        "?from=0001-01-01&to=9999-01-01",
        "?to=1960-01-01",
        "/clicks?cursor=18446744073709551615.0.0",
        "/top?from=3000-01-01",
    ] {
        app.get(&format!("/stats{query}")).await.expect(200);
    }
    let refusal = app.run_failing(&["serve", "--click-retention", "1h"]);
    assert!(refusal.contains("--click-retention") && refusal.contains("at least 1d"), "{refusal}");
}
