use firn_testbed::{Backend, on_both_stores};
use reqwest::Method;
use serde_json::json;

use super::{Site, upload};

on_both_stores!(
    referrers_are_grouped_by_site_and_clicks_by_the_hour,
    links_are_sorted_by_clicks_and_found_by_their_notes
);

async fn referrers_are_grouped_by_site_and_clicks_by_the_hour(backend: Backend) {
    let site = Site::start(backend, &[]).await;
    site.link("a", json!({})).await.expect(201);
    for referrer in [
        "https://l.facebook.com/",
        "https://m.facebook.com/x",
        "android-app://com.facebook.katana",
        "https://notfacebook.com/",
    ] {
        site.ask(Method::GET, "a", &[("referer", referrer)]).await.expect(302);
    }
    let stats = site.await_clicks("a", 4).await;
    assert_eq!(
        stats["referrer_sites"],
        json!([{ "value": "Facebook", "clicks": 3 }, { "value": "notfacebook.com", "clicks": 1 }])
    );
    assert_eq!(site.get("/stats?site=Facebook").await.json["clicks"], 3);
    let hours: [[u64; 24]; 7] = serde_json::from_value(stats["hours"].clone()).unwrap();
    assert_eq!(hours.as_flattened().iter().sum::<u64>(), 4);
    let printed = site.run(&["stats", "a", "--filter", "site=facebook"]);
    assert!(
        printed.contains("WEEKDAY") && printed.lines().any(|line| line.starts_with("Facebook  3")),
        "{printed}"
    );
}

async fn links_are_sorted_by_clicks_and_found_by_their_notes(backend: Backend) {
    let site = Site::start(backend, &[]).await;
    upload(&site.app, Method::POST, &site.on("/import"), "code,url,clicks\nimported,example.com,2\n")
        .await
        .expect(200);
    for (code, clicks) in [("three", 3), ("none", 0), ("one", 1), ("unused", 0)] {
        site.link(code, json!({})).await.expect(201);
        for _ in 0..clicks {
            site.visit(code).await.expect(302);
        }
        site.await_clicks(code, clicks).await;
    }
    let (mut ranked, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(after) = cursor {
        let page = site.get(&format!("/links?sort=clicks&limit=2&cursor={after}")).await.expect(200).json;
        ranked.extend(
            page["items"]
                .as_array()
                .unwrap()
                .iter()
                .map(|link| format!("{}={}", link["code"].as_str().unwrap(), link["clicks"])),
        );
        cursor = page["next_cursor"].as_str().map(String::from);
    }
    assert_eq!(ranked, ["three=3", "imported=2", "one=1", "unused=0", "none=0"]);
    assert!(site.run(&["links", "--sort", "clicks"]).lines().nth(1).unwrap().contains("/three"));

    site.run(&["links", "edit", "one", "--note", "For the trade fair"]);
    assert_eq!(site.codes("q=fair").await, ["one"]);
    assert!(!site.visit("-/preview/one").await.text.contains("fair"));
}
