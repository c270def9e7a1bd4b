//! What would send a visitor round in a circle is refused.

use firn_testbed::{Backend, TestApp, unique};
use reqwest::Method;
use serde_json::json;

firn_testbed::on_both_stores!(no_way_through_links_and_domains_leads_back);

async fn no_way_through_links_and_domains_leads_back(backend: Backend) {
    let (app, domain) = (TestApp::start(backend).await, unique("go") + ".example");
    let here = |path| format!("https://{domain}/{path}");
    app.post("/domains", json!({ "name": domain, "not_found_url": here("404") }))
        .await
        .expect_problem(422, "circle");
    app.post("/domains", json!({ "name": domain })).await.expect(201);
    let create =
        async |code, to| app.post("/links", json!({ "domain": domain, "code": code, "url": to })).await;
    create("a", here("b")).await.expect(201);
    create("b", here("c")).await.expect(201);
    create("c", here("A/")).await.expect_problem(422, "circle");
    create("c", "https://example.com/".into()).await.expect(201);
    app.patch(&format!("/links/c?domain={domain}"), json!({ "url": here("a") }))
        .await
        .expect_problem(422, "circle");
    // An unknown code may lead to a link, since that leads away.
    app.patch(&format!("/domains/{domain}"), json!({ "not_found_url": here("a") })).await.expect(200);

    let file = format!("code,url\nx,{}\ny,{}\nz,{}\n", here("y"), here("x"), here("c"));
    let report =
        firn_testbed::Answer::to(app.request(Method::POST, &format!("/import?domain={domain}")).body(file))
            .await
            .json;
    assert_eq!([&report["created"], &report["rejected"]], [1, 2]);
}
