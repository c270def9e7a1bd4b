use firn_testbed::{Api, Backend, TestApp, on_both_stores};
use serde_json::{Value, json};

use super::{counts, exported, import, own_domain, visit_on};

on_both_stores!(export_then_import_gives_equal_links);

/// Links that use every field, on a domain that is registered here.
pub(super) async fn fill(api: &Api, domain: &str) {
    api.post("/domains", json!({"name": domain})).await.expect(201);
    let links = [
        json!({"url": "https://example.com/plain?a=1%262#top"}),
        json!({"code": "007", "url": "https://example.com/7", "title": "=1+1, \"so\"\nit goes", "tags": ["a,b", "@c"]}),
        json!({"code": "-메뉴/오늘", "url": "https://example.com/m", "title": "'quoted", "disabled": true}),
        json!({"code": "once", "url": "https://example.com/once", "max_clicks": 1, "fallback_url": "https://example.com/late"}),
        json!({"code": "All", "url": "https://example.com/all", "redirect_status": 308, "forward_query": false,
               "forward_path": true, "starts_at": "2020-01-01T00:00:00.123Z", "expires_at": "2099-01-01T00:00:00Z",
               "rules": [{"name": "app", "url": "https://example.com/ios", "when": {"os": ["iOS"]}}]}),
    ];
    for mut link in links {
        link["domain"] = domain.into();
        api.shorten(link).await;
    }
    import(api, &format!("domain={domain}"), "code,url,clicks\nold,example.com/old,70\n").await.expect(200);
    api.patch(&format!("/links/007?domain={domain}"), json!({"url": "https://example.com/seven"}))
        .await
        .expect(200);
    assert_eq!(visit_on(api, domain, "once").await.location(), "https://example.com/once");
}

fn without(mut links: Vec<Value>, fields: &[&str]) -> Vec<Value> {
    for link in &mut links {
        link.as_object_mut().unwrap().retain(|field, _| !fields.contains(&field.as_str()));
    }
    links
}

async fn export_then_import_gives_equal_links(backend: Backend) {
    let (app, domain) = (TestApp::start(backend).await, own_domain());
    fill(&app, &domain).await;
    let moved = ["id", "domain", "short_url"];
    let original = without(exported(&app, &format!("domain={domain}")).await, &moved);
    for format in ["csv", "jsonl"] {
        let file = app.get(&format!("/export?format={format}&domain={domain}")).await.expect(200).text;
        let query = format!("domain={}", own_domain());
        let report = import(&app, &query, file).await.expect(200).json;
        assert_eq!((counts(&report), &report["format"]), ([6, 0, 0, 0, 0], &json!("Firn")), "{report}");
        assert_eq!(without(exported(&app, &query).await, &moved), original, "{format}");
    }
}

#[tokio::test]
async fn the_default_domain_stays_the_default_and_a_password_stays_behind() {
    let old = TestApp::on(Backend::Sqlite).flags(&["--public-url", "https://old.example"]).start().await;
    old.shorten(json!({"code": "Menu", "url": "https://example.com/menu"})).await;
    old.shorten(json!({"code": "secret", "url": "https://example.com/secret", "password": "open sesame"}))
        .await;
    let (file, new) = (old.run(&["export"]), TestApp::start(Backend::Sqlite).await);
    assert!(!file.contains("argon2") && !old.run(&["export", "--json"]).contains("argon2"));
    assert_eq!(import(&new, "", file).await.json["new_domains"], json!([]));
    assert_eq!(new.visit("MENU").await.location(), "https://example.com/menu");
    assert_eq!(new.get("/links/secret").await.json["state"], "disabled");
}

#[tokio::test]
async fn the_csv_has_a_column_for_every_field_and_a_tag_narrows_it() {
    let app = TestApp::start(Backend::Sqlite).await;
    app.shorten(json!({"url": "https://example.com/a", "tags": ["print"]})).await;
    app.shorten(json!({"url": "https://example.com/b"})).await;
    let table = app.get("/export?tag=print").await.expect(200).text;
    assert_eq!(table.lines().count(), 2);
    let columns: Vec<_> = table.trim_start_matches('\u{feff}').lines().next().unwrap().split(',').collect();
    let link = exported(&app, "").await.remove(0);
    let missing = link.as_object().unwrap().keys().filter(|field| !columns.contains(&field.as_str()));
    assert_eq!(missing.collect::<Vec<_>>(), [] as [&String; 0]);
}
