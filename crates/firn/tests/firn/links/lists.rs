use firn_testbed::{Backend, TestApp, on_both_stores, unique};
use serde_json::json;

use super::{column, new_domain, new_url};

on_both_stores!(a_list_is_paged_newest_first_and_filtered, a_tag_is_listed_once_and_removed_from_its_links);

async fn a_list_is_paged_newest_first_and_filtered(backend: Backend) {
    let app = TestApp::start(backend).await;
    let (domain, tag, url) = (new_domain(&app).await, unique("tag"), new_url());
    for n in 1..=5 {
        let tags = if n % 2 == 1 { vec![&tag] } else { vec![] };
        let url = if n > 3 { url.clone() } else { new_url() };
        app.shorten(json!({ "url": url, "domain": domain, "code": format!("c{n}"), "tags": tags, "title": format!("Poster number{n}") })).await;
    }
    let codes =
        async |query: String| column(&app.get(&format!("/links?{query}")).await.expect(200).json, "code");
    let first = app.get(&format!("/links?domain={domain}&limit=3")).await;
    assert_eq!(column(&first.json, "code"), ["c5", "c4", "c3"]);
    app.shorten(json!({ "url": new_url(), "domain": domain, "code": "late" })).await;
    let second =
        app.get(&format!("/links?domain={domain}&limit=3&cursor={}", first.text_at("/next_cursor"))).await;
    assert_eq!(
        (column(&second.json, "code"), &second.json["next_cursor"]),
        (vec!["c2".into(), "c1".into()], &json!(null))
    );

    assert_eq!(codes(format!("tag={tag}&q=&domain=")).await, ["c5", "c3", "c1"]);
    assert_eq!(codes(format!("url={}", url.trim_start_matches("https://"))).await, ["c5", "c4"]);
    assert_eq!(codes(format!("url={url}&tag={tag}")).await, ["c5"]);
    assert_eq!(codes(format!("domain={domain}&q=NUMBER2+post")).await, ["c2"]);
}

async fn a_tag_is_listed_once_and_removed_from_its_links(backend: Backend) {
    let app = TestApp::start(backend).await;
    let stem = unique("tags");
    let [ahead, both, carried] = ["ahead", "both/50%", "carried"].map(|end| format!("{stem}{end}"));
    let listed =
        async |limit| column(&app.get(&format!("/tags?cursor={stem}&limit={limit}")).await.json, "name");
    let code = app.shorten(json!({ "url": new_url(), "tags": [both, carried] })).await;
    for tag in [&ahead, &both] {
        app.post("/tags", json!({ "name": tag })).await.expect(201);
    }
    app.post("/tags", json!({ "name": ahead })).await.expect_problem(409, "already");
    assert_eq!(listed(3).await, [ahead.clone(), both, carried.clone()]);

    app.delete(&format!("/tags/{stem}both%2F50%25")).await.expect(204);
    assert_eq!(app.get(&format!("/links/{code}")).await.json["tags"], json!([carried]));
    assert_eq!(listed(2).await, [ahead, carried]);
    app.delete(&format!("/tags/{stem}")).await.expect_problem(404, "no tag");
}
