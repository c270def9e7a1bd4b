//! All of it survives an export and a backup.

use firn_testbed::servers::tools;
use firn_testbed::{Api, Backend, TestApp, TestStore, on_both_stores, program};
use reqwest::Method;
use serde_json::{Value, json};

use super::{picture, upload};

on_both_stores!(new_fields_and_codes_come_back_from_an_export, a_backup_keeps_codes_pictures_and_sheets);

async fn fill(api: &Api) -> Value {
    let image = upload(api, Method::POST, "/images", picture(8, 8)).await.expect(201).text_at("/url");
    let link = json!({
        "url": "https://example.com/", "code": "tpyo", "note": "=1+1, \"quoted\"\nand more", "confirm": true,
        "template": "https://example.com/{1}?q={path}", "preview": { "title": "-Title", "description": "Text", "image": image },
        "rules": [{ "url": "https://example.com/s", "when": { "browser": ["Safari"] } }],
    });
    api.shorten(link).await;
    api.post("/links/tpyo/aliases", json!({ "code": "typo", "primary": true })).await.expect(201);
    api.post("/links/tpyo/aliases", json!({ "code": "a/b" })).await.expect(201).json
}

async fn assert_same(api: &Api, before: &Value) {
    let link = api.get("/links/tpyo").await.expect(200).json;
    for field in ["code", "aliases", "note", "confirm", "template", "preview", "rules", "updated_at"] {
        assert_eq!(link[field], before[field], "{field}");
    }
    for code in ["typo", "TPYO", "a/b"] {
        let pressed = firn_testbed::Answer::to(api.public(Method::POST, &format!("{code}/7"))).await;
        assert_eq!(pressed.location(), "https://example.com/7?q=7");
    }
}

async fn new_fields_and_codes_come_back_from_an_export(backend: Backend) {
    let source = TestApp::start(Backend::Sqlite).await;
    let before = fill(&source).await;
    let app = TestApp::on(backend).private().start().await;
    for format in ["csv", "jsonl"] {
        let file = source.get(&format!("/export?format={format}")).await.text;
        for outcome in ["created", "existing"] {
            let report = upload(&app, Method::POST, "/import", file.clone()).await.expect(200).json;
            assert_eq!(report[outcome], 1, "{report}");
            assert_same(&app, &before).await;
        }
        app.delete("/links/typo?purge=true").await.expect(204);
    }
    app.shorten(json!({ "url": "https://example.com/mine", "code": "tpyo" })).await;
    let report = upload(&app, Method::POST, "/import", source.get("/export").await.text).await;
    assert!(report.text_at("/problems/0/reason").contains("the code tpyo is already taken"));
    assert_eq!(app.get("/links/typo").await.json["aliases"], json!(["a/b"]));
    assert_eq!(app.visit("tpyo").await.location(), "https://example.com/mine");
}

async fn a_backup_keeps_codes_pictures_and_sheets(backend: Backend) {
    let mut app = TestApp::on(backend).private().start().await;
    let before = fill(&app).await;
    app.post("/domains", json!({ "name": "go.example", "brand_name": "Go", "asset_links": [] }))
        .await
        .expect(201);
    let domain = upload(&app, Method::PUT, "/domains/go.example/logo", picture(9, 9)).await.expect(200).json;
    let sheet = "name,url\nAda,https://example.com/\n";
    upload(&app, Method::POST, "/sheets", sheet).await.expect(200);
    app.shorten(json!({ "url": "https://example.com/", "code": "gone" })).await;
    app.delete("/links/gone").await.expect(204);
    app.process.kill();

    let (file, restored) =
        (app.store.folder().join("saved.backup"), TestStore::private(Backend::Sqlite).await);
    let store = app.store.url().map(|url| ("FIRN_STORE", url));
    tools::run(program("firn").arg("backup").arg(&file).env("FIRN_DATA_DIR", app.store.folder()).envs(store))
        .unwrap();
    tools::run(program("firn").arg("restore").arg(&file).env("FIRN_DATA_DIR", restored.folder())).unwrap();
    let app = TestApp::on(Backend::Sqlite).start_on(restored);
    assert_same(&app, &before).await;
    assert_eq!(app.get("/domains/go.example").await.json, domain);
    for url in [&domain["logo_url"], &before["preview"]["image"]] {
        app.visit(url.as_str().unwrap().splitn(4, '/').last().unwrap()).await.expect(200);
    }
    assert_eq!(upload(&app, Method::POST, "/sheets", sheet).await.header("firn-existing"), "1");
    assert_eq!(app.get("/links?deleted=true").await.json["items"].as_array().unwrap().len(), 1);
    app.post("/links/gone/restore", json!({})).await.expect(200);
}
