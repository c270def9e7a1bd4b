use firn_testbed::{Backend, TestApp, on_both_stores, unique};
use serde_json::json;

use super::{column, new_domain, new_url};

on_both_stores!(
    each_domain_has_its_own_codes_and_keeps_them_while_removed,
    a_blocked_host_is_refused_wherever_a_link_could_lead
);

async fn each_domain_has_its_own_codes_and_keeps_them_while_removed(backend: Backend) {
    let app = TestApp::start(backend).await;
    let (domain, code) = (new_domain(&app).await, unique("docs"));
    let (path, link) =
        (format!("/domains/{domain}"), json!({ "url": new_url(), "code": code, "domain": domain }));
    let named = app.post("/links", link.clone()).await.expect(201);
    assert_eq!(named.text_at("/short_url"), format!("https://{domain}/{code}"));
    app.get(&format!("/links/{code}")).await.expect(404);
    app.shorten(json!({ "url": new_url(), "code": code })).await;

    app.post("/domains", json!({ "name": domain.to_uppercase() })).await.expect_problem(409, "already");
    app.post("/domains", json!({ "name": "127.0.0.1" })).await.expect_problem(409, "already");
    app.post("/domains", json!({ "name": "no spaces.example" }))
        .await
        .expect_problem(422, "name: expected a host name");
    app.patch(&path, json!({ "root_url": domain })).await.expect_problem(422, "circle");
    app.patch(&path, json!({ "not_found_url": format!("{domain}/old"), "forward_not_found": true }))
        .await
        .expect_problem(422, "circle");
    app.patch(&path, json!({ "root_url": "example.com/home" })).await.expect(200);
    assert_eq!(app.get(&path).await.text_at("/root_url"), "https://example.com/home");
    let listed = app.get("/domains?limit=1000").await.json;
    assert_eq!(listed["items"][0]["default"], true);
    assert!(column(&listed, "name").contains(&domain));

    app.delete(&format!("/domains/{}", column(&listed, "name")[0]))
        .await
        .expect_problem(409, "default domain");
    app.delete(&path).await.expect(204);
    app.get(&path).await.expect(404);
    app.post("/links", json!({ "url": new_url(), "domain": domain }))
        .await
        .expect_problem(422, "was removed");
    app.post("/domains", json!({ "name": domain })).await.expect(201);
    assert_eq!(app.get(&format!("/links/{code}?domain={domain}")).await.json, named.json);
}

async fn a_blocked_host_is_refused_wherever_a_link_could_lead(backend: Backend) {
    let app = TestApp::start(backend).await;
    let host = format!("{}.example", unique("bad"));
    let url = format!("https://WWW.{host}./x");
    let path = format!("/links/{}", app.shorten(json!({ "url": url })).await);
    app.post("/blocked-hosts", json!({ "name": host })).await.expect(201);
    for (field, value) in
        [("url", json!(url)), ("fallback_url", json!(url)), ("rules", json!([{ "url": url }]))]
    {
        app.post("/links", json!({ "url": new_url(), field: value })).await.expect_problem(422, "blocked");
    }
    app.shorten(json!({ "url": format!("https://not-{host}/") })).await;
    assert_eq!(
        app.patch(&path, json!({ "title": "still editable" })).await.expect(200).json["blocked"],
        true
    );

    app.delete(&format!("/blocked-hosts/{host}")).await.expect(204);
    assert_eq!(app.get(&path).await.json["blocked"], false);
    app.delete(&format!("/blocked-hosts/{host}")).await.expect(404);
}

#[tokio::test]
async fn changing_the_public_url_orphans_nothing() {
    let mut app = TestApp::on(Backend::Sqlite).flags(&["--public-url", "https://old.example"]).start().await;
    app.shorten(json!({ "url": new_url(), "code": "docs" })).await;
    app.process.kill();
    let (_process, moved) = TestApp::on(Backend::Sqlite)
        .flags(&["--public-url", "https://new.example/s"])
        .launch(&app.store, &app.key);
    assert_eq!(moved.get("/links/docs").await.text_at("/short_url"), "https://new.example/s/docs");
}
