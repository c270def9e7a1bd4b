use firn_testbed::{Backend, on_both_stores};
use serde_json::json;

use super::Site;

on_both_stores!(
    a_deleted_link_is_listed_read_and_restored_with_its_clicks,
    a_restore_makes_no_loop_and_undoes_no_purge
);

async fn a_deleted_link_is_listed_read_and_restored_with_its_clicks(backend: Backend) {
    let site = Site::start(backend, &[]).await;
    site.link(
        "oops",
        json!({ "title": "Autumn offer", "tags": ["autumn"], "url": "https://example.com/offer" }),
    )
    .await
    .expect(201);
    site.link("kept", json!({})).await.expect(201);
    site.visit("oops").await.expect(302);
    site.await_clicks("oops", 1).await;
    site.run(&["links", "delete", "oops"]);
    site.visit("oops").await.expect(410);
    for query in
        ["deleted=true", "deleted=true&q=autumn", "deleted=true&tag=autumn", "deleted=true&sort=clicks"]
    {
        assert_eq!(site.codes(query).await, ["oops"], "{query}");
    }
    assert!(site.codes("deleted=true&q=winter").await.is_empty());
    assert!(site.run(&["links", "--deleted"]).contains("Autumn offer"));
    assert!(site.run(&["links", "show", "oops", "--deleted"]).contains("https://example.com/offer"));

    assert!(site.run(&["links", "restore", "oops"]).contains("It is active"));
    assert_eq!(site.visit("oops").await.location(), "https://example.com/offer");
    site.await_clicks("oops", 2).await;
    for query in ["q=autumn", "tag=autumn", "url=https://example.com/offer"] {
        assert_eq!(site.codes(query).await, ["oops"], "{query}");
    }
    assert_eq!((site.codes("").await.len(), site.codes("deleted=true").await.len()), (2, 0));
    let history = site.get("/links/oops/history").await.json;
    assert_eq!(
        [0, 1, 2].map(|n| history["items"][n]["action"].as_str().unwrap()),
        ["restored", "deleted", "created"]
    );
}

async fn a_restore_makes_no_loop_and_undoes_no_purge(backend: Backend) {
    let site = Site::start(backend, &[]).await;
    let restore = async || site.app.post(&site.on("/links/a/restore"), json!({})).await;
    site.link("a", json!({ "url": format!("https://{}/b", site.host) })).await.expect(201);
    site.app.delete(&site.on("/links/a")).await.expect(204);
    site.link("b", json!({ "url": format!("https://{}/a", site.host) })).await.expect(201);
    restore().await.expect_problem(422, "circle");
    site.app.delete(&site.on("/links/a?purge=true")).await.expect(204);
    restore().await.expect(404);
    assert!(site.codes("deleted=true").await.is_empty());
}
