use firn_testbed::{Answer, Backend, on_both_stores};
use reqwest::Method;
use serde_json::json;

use super::Site;

on_both_stores!(
    a_domain_serves_its_association_files,
    an_app_resolves_a_link_and_counts_the_click_in_one_call
);

async fn a_domain_serves_its_association_files(backend: Backend) {
    let site = Site::start(backend, &[]).await;
    let apple = json!({ "applinks": { "details": [{ "appIDs": ["ABCDE12345.com.example.app"], "components": [{ "/": "/*" }] }] } });
    let android = json!([{ "relation": ["delegate_permission/common.handle_all_urls"], "target": { "namespace": "android_app" } }]);
    let file = site.file("assetlinks.json", format!("\u{feff}{android:#}"));
    site.app.run(&[
        "domains",
        "edit",
        &site.host,
        "--apple-app-site-association",
        &apple.to_string(),
        "--asset-links",
        &file,
    ]);
    for (name, content) in [("apple-app-site-association", &apple), ("assetlinks.json", &android)] {
        let answer = site.visit(&format!(".well-known/{name}")).await.expect(200);
        assert_eq!((answer.header("content-type"), &answer.json), ("application/json", content));
        site.app.visit(&format!(".well-known/{name}")).await.expect(404);
    }
    let path = format!("/domains/{}", site.host);
    site.app.patch(&path, json!({ "asset_links": apple })).await.expect_problem(422, "Android's file");
    site.app.run(&["domains", "edit", &site.host, "--clear", "asset-links"]);
    site.visit(".well-known/assetlinks.json").await.expect(404);
    assert_eq!(site.app.get(&path).await.json["apple_app_site_association"], apple);
}

async fn an_app_resolves_a_link_and_counts_the_click_in_one_call(backend: Backend) {
    let site = Site::start(backend, &[]).await;
    let open = async |path: &str, body: &'static str| {
        let request = site.app.public(Method::POST, &format!("-/open/{path}")).header("host", &site.host);
        Answer::to(request.header("user-agent", "Shop/3 CFNetwork/1568 Darwin/24.0.0").body(body)).await
    };
    site.link("item", json!({ "template": "https://example.com/items/{1}" })).await.expect(201);
    assert_eq!(
        open("item/7?ref=a", "").await.expect(200).json,
        json!({ "url": "https://example.com/items/7?ref=a" })
    );
    assert_eq!(site.await_clicks("item", 1).await["bots"], 0);

    site.link("once", json!({ "max_clicks": 1, "password": "sesame" })).await.expect(201);
    assert_eq!(open("once", "").await.expect_problem(400, "password").json["code"], "password_required");
    open("once", "password=wrong").await.expect_problem(403, "not right");
    open("once", "password=sesame").await.expect(200);
    open("once", "password=sesame").await.expect_problem(410, "used up");
    site.app
        .patch(&format!("/domains/{}", site.host), json!({ "not_found_url": "example.com" }))
        .await
        .expect(200);
    open("none", "").await.expect_problem(404, "no link");
    site.visit("-/open/item").await.expect(404);
}
