//! Every destination here is on loopback, in a store of the test's own.

use firn_testbed::servers::{Receiver, Reply};
use firn_testbed::{Backend, TestApp, eventually, on_both_stores};
use serde_json::{Value, json};

on_both_stores!(the_check_marks_what_is_gone_and_only_warns);

fn answering(status: u16) -> Receiver {
    let receiver = Receiver::start();
    receiver.answer_with(move |_| Reply::status(status));
    receiver
}

async fn the_check_marks_what_is_gone_and_only_warns(backend: Backend) {
    let app = TestApp::on(backend)
        .private()
        .flags(&["--check-destinations", "1s", "--outbound-allow", "127.0.0.1"])
        .start()
        .await;
    let [gone, lost, refusing, guarded] = [410, 404, 403, 404].map(answering);
    for (field, value) in [
        ("password", json!("sesame")),
        ("max_clicks", json!(1)),
        ("confirm", json!(true)),
        ("disabled", json!(true)),
    ] {
        app.shorten(json!({ "url": guarded.url(), "code": field, field: value })).await;
    }
    app.shorten(json!({ "url": refusing.url(), "code": "refusing" })).await;
    app.shorten(json!({ "url": gone.url(), "code": "gone" })).await;
    app.post("/workspaces", json!({ "name": "sales" })).await.expect(201);
    let sales = app.within("sales");
    sales.shorten(json!({ "url": refusing.url(), "fallback_url": lost.url(), "code": "lost" })).await;
    let await_dead = async |api: &firn_testbed::Api, codes: &[&str]| {
        eventually("the marks", async || {
            let page = api.get("/links?dead=true").await.json;
            let found: Vec<&Value> =
                page["items"].as_array().unwrap().iter().map(|link| &link["code"]).collect();
            if json!(found) == json!(codes) { Ok(()) } else { Err(page.to_string()) }
        })
        .await
    };
    await_dead(&app, &["gone"]).await;
    await_dead(&sales, &["lost"]).await;
    let link = app.get("/links/gone").await.json;
    assert_eq!(
        [&link["dead_destinations"][0]["status"], &link["warnings"][0]["code"]],
        [&json!(410), &json!("dead")]
    );
    assert_eq!(app.visit("gone").await.expect(302).location(), gone.url());
    assert!(app.run(&["links", "check", "refusing"]).contains("unknown"));
    app.post("/links/password/check", json!({})).await.expect_problem(409, "never checked");

    gone.answer_with(|_| Reply::status(200));
    await_dead(&app, &[]).await;
    // Dead and alive again, however many rounds there were.
    assert_eq!(app.get("/links/gone/history").await.json["items"].as_array().unwrap().len(), 3);
    let edited = sales.patch("/links/lost", json!({ "fallback_url": null })).await.expect(200);
    assert_eq!((&edited.json["dead_destinations"], guarded.requests().len()), (&json!([]), 0));
}

#[tokio::test]
async fn nothing_is_fetched_unless_the_operator_allows_it() {
    let site = answering(404);
    for (flags, status, words) in
        [(&[][..], 409, "--check-destinations"), (&["--check-destinations", "7d"], 200, "unknown")]
    {
        let app = TestApp::on(Backend::Sqlite).flags(flags).start().await;
        app.shorten(json!({ "url": site.url(), "code": "inside" })).await;
        assert!(app.post("/links/inside/check", json!({})).await.expect(status).text.contains(words));
    }
    assert_eq!(site.requests().len(), 0);
}
