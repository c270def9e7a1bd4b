use firn_testbed::{Backend, on_both_stores};
use reqwest::Method;
use serde_json::{Value, json};

use super::{Site, upload};

on_both_stores!(one_replace_moves_every_kind_of_destination, an_edited_export_updates_only_what_was_edited);

async fn one_replace_moves_every_kind_of_destination(backend: Backend) {
    let site = Site::start(backend, &[]).await;
    let all = json!({
        "url": "http://old.example/docs/a?x=1",
        "fallback_url": "https://OLD.example/docs",
        "template": "https://old.example/docs/{1}",
        "rules": [{ "url": "https://old.example/docs/ios", "when": { "os": ["iOS"] } }],
    });
    site.link("all", all).await.expect(201);
    site.link("other", json!({ "url": "https://old.example.org/docs/a" })).await.expect(201);
    // More than one call's worth.
    let rows = if backend == Backend::Sqlite { 600 } else { 20 };
    let file: String = (0..rows).map(|n| format!("r{n},https://old.example/docs/{n}\n")).collect();
    upload(&site.app, Method::POST, &site.on("/import"), format!("code,url\n{file}")).await.expect(200);

    let dry = site.run(&["links", "replace", "old.example/docs", "https://new.example", "--dry-run"]);
    assert_eq!(dry.matches("https://new.example").count(), rows + 4);
    assert!(dry.contains("rules[0].url") && dry.contains(&format!("Links to change: {}", rows + 1)), "{dry}");
    assert_eq!(site.visit("all").await.location(), "http://old.example/docs/a?x=1");

    site.run(&["links", "replace", "old.example/docs", "https://new.example"]);
    let link = site.get("/links/all").await.json;
    assert_eq!(
        [&link["fallback_url"], &link["template"], &link["rules"][0]["url"]],
        ["https://new.example", "https://new.example/{1}", "https://new.example/ios"]
    );
    for (path, url) in [
        ("all", "https://new.example/a?x=1"),
        ("r0", "https://new.example/0"),
        ("other", "https://old.example.org/docs/a"),
    ] {
        assert_eq!(site.visit(path).await.location(), url);
    }
    assert!(
        site.run(&["links", "replace", "old.example/docs", "https://new.example"]).contains("No destination")
    );

    let to_itself =
        json!({ "old": "new.example/0", "new": format!("{}/r0", site.host), "domain": site.host });
    let mut page = site.app.post("/replace", to_itself).await.expect(200).json;
    assert_eq!(page["items"][0]["error"].take()["code"], "self_link");
    assert_eq!(site.visit("r0").await.location(), "https://new.example/0");
}

async fn an_edited_export_updates_only_what_was_edited(backend: Backend) {
    let site = Site::start(backend, &[]).await;
    site.link("a", json!({ "url": "https://example.com/before", "title": "=Draft", "note": "two\nlines ", "expires_at": "2200-01-01T00:00:00.123Z" })).await.expect(201);
    site.link("locked", json!({ "password": "sesame", "max_clicks": 5, "preview": { "title": "Hello" } }))
        .await
        .expect(201);
    let export = site.get("/export").await.text;
    let update = async |file: String| {
        upload(&site.app, Method::POST, &site.on("/import?update=true"), file).await.expect(200).json
    };
    let report = update(export.clone()).await;
    assert_eq!([&report["existing"], &report["updated"]], [2, 0], "{report}");

    let file = site.file("edited.csv", export.replace("/before", "/after").replace("Hello", ""));
    assert!(site.app.run_failing(&["import", &file, "--dry-run"]).contains("would not be imported"));
    let dry = site.run(&["import", &file, "--update", "--dry-run"]);
    assert!(
        dry.contains("2 to update")
            && dry.contains("url: https://example.com/before → https://example.com/after"),
        "{dry}"
    );
    assert_eq!(site.visit("a").await.location(), "https://example.com/before");
    assert!(site.run(&["import", &file, "--update"]).contains("2 updated"));
    assert_eq!(site.visit("a").await.location(), "https://example.com/after");
    let locked = site.get("/links/locked").await.json;
    assert_eq!(
        [&locked["state"], &locked["has_password"], &locked["preview"]],
        [&json!("active"), &json!(true), &Value::Null]
    );

    let report =
        update("code,url,tags,aliases\na,https://example.com/after,x,b\nnew,https://example.com/,,\n".into())
            .await;
    assert_eq!([&report["created"], &report["updated"]], [1, 1], "{report}");
    let link = site.get("/links/b").await.json;
    assert_eq!(
        [&link["tags"][0], &link["title"], &link["expires_at"]],
        ["x", "=Draft", "2200-01-01T00:00:00.123Z"]
    );
}
