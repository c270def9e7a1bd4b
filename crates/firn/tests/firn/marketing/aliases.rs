use firn_testbed::{Backend, on_both_stores};
use serde_json::json;

use super::Site;

on_both_stores!(
    a_mended_code_shares_everything_with_the_printed_one,
    a_further_code_is_held_until_it_is_purged
);

async fn a_mended_code_shares_everything_with_the_printed_one(backend: Backend) {
    let site = Site::start(backend, &[]).await;
    let id = site.link("sprnig", json!({ "max_clicks": 4 })).await.expect(201).text_at("/id");
    site.visit("sprnig").await.expect(302);
    site.visit("spring").await.expect(404);
    let printed = site.run(&["links", "alias", "sprnig", "spring", "--primary"]);
    assert_eq!(printed, format!("https://{}/spring also answers as sprnig.\n", site.host));
    for code in ["spring", "sprnig"] {
        let link = site.get(&format!("/links/{code}")).await.expect(200).json;
        assert_eq!(
            [&link["id"], &link["code"], &link["aliases"]],
            [&json!(id), &json!("spring"), &json!(["sprnig"])]
        );
    }
    site.visit("SPRING").await.expect(302);
    // An edit by one code reaches the cached answers of all.
    site.app.patch(&site.on("/links/sprnig"), json!({ "url": "https://example.com/new" })).await.expect(200);
    for code in ["SPRING", "sprnig"] {
        assert_eq!(site.visit(code).await.location(), "https://example.com/new");
    }
    site.visit("spring").await.expect(410);
    for code in ["spring", "sprnig"] {
        site.await_clicks(code, 4).await;
        assert_eq!(site.codes(&format!("q={code}")).await, ["spring"]);
    }
    assert_eq!(site.get("/stats/top").await.json["items"][0]["code"], "spring");
    assert_eq!((site.codes("").await, site.codes("deleted=true").await), (vec!["spring".to_owned()], vec![]));
    let to_itself = json!({ "url": format!("https://{}/spring", site.host) });
    site.app.patch(&site.on("/links/sprnig"), to_itself).await.expect_problem(422, "itself");
}

async fn a_further_code_is_held_until_it_is_purged(backend: Backend) {
    let site = Site::start(backend, &[]).await;
    let add = async |link: &str, code: &str| {
        site.app.post(&site.on(&format!("/links/{link}/aliases")), json!({ "code": code })).await
    };
    site.link("a", json!({})).await.expect(201);
    site.link("b", json!({})).await.expect(201);
    let (first, second) = tokio::join!(add("a", "wanted"), add("b", "wanted"));
    assert_eq!(first.status + second.status, 201 + 409, "{} {}", first.text, second.text);
    add("a", "b").await.expect_problem(409, "already taken");
    add("a", "extra").await.expect(201);
    site.link("extra", json!({})).await.expect_problem(409, "already taken");
    site.app.delete(&site.on("/links/a/aliases/a")).await.expect_problem(422, "made with");

    site.visit("extra").await.expect(302);
    site.run(&["links", "unalias", "a", "extra"]);
    site.visit("extra").await.expect(410);
    add("b", "extra").await.expect_problem(409, "may be in print");
    site.get("/links/extra?with_deleted=true").await.expect(404);
    site.app.post(&site.on("/links/extra/restore"), json!({})).await.expect_problem(404, "add it");
    add("a", "extra").await.expect(201);
    site.visit("extra").await.expect(302);

    site.app.delete(&site.on("/links/a")).await.expect(204);
    site.visit("extra").await.expect(410);
    site.app.delete(&site.on("/links/extra?purge=true")).await.expect(204);
    for code in ["a", "extra"] {
        site.visit(code).await.expect(404);
        site.link(code, json!({})).await.expect(201);
    }
}
