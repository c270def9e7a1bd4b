//! What a visit adds to the statistics, and who may see it.

use firn_testbed::{Backend, TestApp, eventually, on_both_stores, unique};
use serde_json::json;

use super::{breakdown, domain, link, pairs, visit};

on_both_stores!(
    a_visit_is_broken_down_and_filtered_by_every_dimension,
    previews_scripts_and_prefetches_are_counted_apart_from_people,
    tags_domains_and_keys_each_see_their_own_links,
    a_link_that_takes_a_purged_code_starts_at_zero,
);

const INSTAGRAM: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148 Instagram 350.0.0";

async fn a_visit_is_broken_down_and_filtered_by_every_dimension(backend: Backend) {
    let flags = ["--trusted-proxies", "127.0.0.1", "--country-header", "CF-IPCountry"];
    let app = TestApp::on(backend).flags(&flags).start().await;
    let rules = json!([{ "name": "app", "url": "https://example.com/app?utm_medium=bio", "when": { "os": ["iOS"] } }]);
    let code = link(&app, json!({ "rules": rules })).await.text_at("/code");
    let headers =
        [("user-agent", INSTAGRAM), ("referer", "https://News.example.com:8443/a?b"), ("cf-ipcountry", "de")];
    visit(&app, &format!("{code}?qr&utm_source=fly+er&utm_campaign=%C3%A9t%C3%A9"), &headers)
        .await
        .expect(302);
    for country in ["XX", "T1"] {
        visit(&app, &code, &[("cf-ipcountry", country)]).await.expect(302);
    }

    let stats = app.await_clicks(&format!("code={code}"), 3).await;
    assert_eq!((&stats["visitors"], stats.get("covers_from")), (&json!(2), None));
    for (dimension, twice, once) in [
        ("country", "unknown", "DE"),
        ("referrer", "direct", "news.example.com"),
        ("browser", "Chrome", "Instagram"),
        ("os", "Windows", "iOS"),
        ("device", "desktop", "mobile"),
        ("source", "link", "qr"),
        ("utm_source", "unknown", "fly er"),
        ("utm_medium", "unknown", "bio"),
        ("utm_campaign", "unknown", "été"),
        ("variant", "default", "app"),
    ] {
        assert_eq!(breakdown(&stats, dimension), format!("{twice}=2, {once}=1"));
        for (value, clicks) in [(twice, 2), (once, 1), ("nothing", 0)] {
            let filtered = app.get(&format!("/stats?code={code}&{dimension}={value}")).await.expect(200).json;
            assert!(
                filtered["clicks"] == clicks && filtered["covers_from"].is_string(),
                "{dimension}={value}: {filtered}"
            );
        }
    }
    app.await_clicks(&format!("code={code}&country=de&device=Mobile"), 1).await;

    let shown = app.run(&["stats", &code, "--filter", "device=desktop"]);
    let lines: Vec<_> =
        shown.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert!(
        lines[0] == "Clicks 2" && lines.contains(&"Chrome 2 100%".into()) && shown.contains('█'),
        "{shown}"
    );
    let as_json: serde_json::Value = serde_json::from_str(&app.run(&["stats", &code, "--json"])).unwrap();
    assert_eq!(as_json["breakdowns"], stats["breakdowns"]);
    assert!(app.run_failing(&["stats", "no-such-code"]).contains("has the code no-such-code"));
}

async fn previews_scripts_and_prefetches_are_counted_apart_from_people(backend: Backend) {
    let app = TestApp::start(backend).await;
    let link = link(&app, json!({})).await;
    let code = link.text_at("/code");
    for _ in 0..300 {
        visit(&app, &code, &[("user-agent", "http.rb/5.1.1 (Mastodon/4.2.0; +https://social.example.com/)")])
            .await;
    }
    for header in [("user-agent", "curl/8.5.0"), ("user-agent", ""), ("sec-purpose", "prefetch")] {
        visit(&app, &code, &[header]).await.expect(302);
    }
    for _ in 0..4 {
        app.visit(&code).await;
    }
    let totals = eventually("every visit", async || {
        let totals =
            app.get(&format!("/stats/totals?ids={}", link.text_at("/id"))).await.json["items"][0].clone();
        if totals["clicks"] == 4 && totals["bots"] == 303 { Ok(totals) } else { Err(totals) }
    });
    assert_eq!(totals.await["code"], code);
    let stats = app.await_clicks(&format!("code={code}"), 4).await;
    assert_eq!(
        (&stats["bots"], &stats["visitors"], breakdown(&stats, "browser")),
        (&json!(303), &json!(1), "Chrome=4".into())
    );
}

async fn tags_domains_and_keys_each_see_their_own_links(backend: Backend) {
    let app = TestApp::start(backend).await;
    let (ours, theirs, tag) = (domain(&app).await, domain(&app).await, unique("tag"));
    let mut ids = Vec::new();
    for (domain, code, tags, visits) in
        [(&ours, "a", vec![&tag], 1), (&ours, "b", vec![], 2), (&theirs, "c", vec![&tag], 4)]
    {
        ids.push(link(&app, json!({ "domain": domain, "code": code, "tags": tags })).await.text_at("/id"));
        for _ in 0..visits {
            visit(&app, code, &[("host", domain)]).await.expect(302);
        }
    }
    visit(&app, "missing", &[("host", &theirs)]).await.expect(404);
    app.await_clicks(&format!("domain={ours}"), 3).await;
    app.await_clicks(&format!("tag={tag}"), 5).await;
    app.await_clicks(&format!("tag={tag}&domain={theirs}"), 4).await;
    eventually("the miss", async || {
        (app.get(&format!("/stats/misses?domain={theirs}")).await.json["total"] == 1).then_some(()).ok_or(())
    })
    .await;

    let key =
        app.post("/keys", json!({ "name": unique("key"), "scopes": ["read"], "domains": [ours] })).await;
    let held = app.with_key(&key.expect(201).text_at("/key"));
    for (query, clicks) in [(String::new(), 3), (format!("tag={tag}"), 1), ("device=desktop".into(), 3)] {
        assert_eq!(held.get(&format!("/stats?{query}")).await.json["clicks"], clicks, "{query}");
    }
    let items = async |path: &str| held.get(path).await.expect(200).json["items"].clone();
    assert_eq!(pairs(&items("/stats/top").await, "code", "clicks"), "b=2, a=1");
    assert_eq!(
        pairs(&items(&format!("/stats/totals?ids={}", ids.join(","))).await, "code", "clicks"),
        "a=1, b=2"
    );
    assert_eq!(items("/stats/clicks").await.as_array().unwrap().len(), 3);
    assert_eq!(items("/stats/misses").await, json!([]));
    for path in ["?code=c&", "?", "/top?", "/totals?codes=c&", "/misses?", "/clicks?"] {
        held.get(&format!("/stats{path}domain={theirs}")).await.expect_problem(403, "other domains");
    }

    // A tag covers the links that carry it now.
    app.patch(&format!("/links/b?domain={ours}"), json!({ "tags": [tag] })).await.expect(200);
    app.patch(&format!("/links/c?domain={theirs}"), json!({ "tags": [] })).await.expect(200);
    app.await_clicks(&format!("tag={tag}"), 3).await;
}

async fn a_link_that_takes_a_purged_code_starts_at_zero(backend: Backend) {
    let app = TestApp::start(backend).await;
    let domain = domain(&app).await;
    let (fields, query) = (json!({ "domain": domain, "code": "sale" }), format!("code=sale&domain={domain}"));
    link(&app, fields.clone()).await;
    visit(&app, "sale", &[("host", &domain)]).await.expect(302);
    app.await_clicks(&query, 1).await;
    app.delete(&format!("/links/sale?domain={domain}&purge=true")).await.expect(204);
    app.get(&format!("/stats?{query}")).await.expect_problem(404, "sale");

    link(&app, fields).await;
    assert_eq!(app.get(&format!("/stats?{query}")).await.json["clicks"], 0);
    assert_eq!(app.get(&format!("/stats?domain={domain}")).await.json["clicks"], 1);
    assert_eq!(app.get(&format!("/stats/clicks?domain={domain}")).await.json["items"], json!([]));
}
