use std::collections::HashSet;

use firn_testbed::{Answer, Api, Backend, TestApp, on_both_stores, unique};
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use super::{column, new_domain, new_url};

on_both_stores!(
    parallel_reuse_makes_one_link,
    a_link_is_reused_only_while_it_does_what_was_asked,
    an_idempotency_key_makes_one_link_and_repeats_its_answer,
    an_idempotency_key_never_brings_back_a_purged_link_and_survives_a_refusal,
);

async fn keyed(api: &Api, key: &str, body: &Value) -> Answer {
    Answer::to(api.request(Method::POST, "/links").header("Idempotency-Key", key).json(body)).await
}

async fn parallel_reuse_makes_one_link(backend: Backend) {
    let (app, url) = (TestApp::start(backend).await, new_url());
    let answers = join_all((0..12).map(|_| app.post("/links", json!({ "url": url, "reuse": true })))).await;
    let mut statuses: Vec<_> = answers.iter().map(|answer| answer.status).collect();
    statuses.sort();
    assert_eq!(statuses, [[200; 11].as_slice(), &[201]].concat());
    let codes: HashSet<_> = answers.iter().map(|answer| answer.text_at("/code")).collect();
    assert_eq!(column(&app.get(&format!("/links?url={url}")).await.json, "code"), Vec::from_iter(codes));
}

async fn a_link_is_reused_only_while_it_does_what_was_asked(backend: Backend) {
    let (app, url) = (TestApp::start(backend).await, new_url());
    let reuse = async |status| {
        app.post("/links", json!({ "url": url, "reuse": true })).await.expect(status).text_at("/code")
    };
    let plain = app.shorten(json!({ "url": url, "title": "made without reuse" })).await;
    assert_eq!(reuse(200).await, plain);
    app.post("/links", json!({ "url": url, "reuse": true, "domain": new_domain(&app).await }))
        .await
        .expect(201);
    app.post("/links", json!({ "url": url, "reuse": true, "code": plain, "forward_path": true }))
        .await
        .expect_problem(409, "taken");

    let mut code = plain;
    for change in
        [json!({ "password": "open sesame" }), json!({ "url": new_url() }), json!({ "disabled": true })]
    {
        app.patch(&format!("/links/{code}"), change).await.expect(200);
        code = reuse(201).await;
        assert_eq!(reuse(200).await, code);
    }
    for query in ["", "?purge=true"] {
        app.delete(&format!("/links/{code}{query}")).await.expect(204);
        let next = reuse(201).await;
        assert_ne!(next, code);
        code = next;
    }
}

async fn an_idempotency_key_makes_one_link_and_repeats_its_answer(backend: Backend) {
    let (mut app, url, key) = (
        TestApp::on(backend).flags(&["--public-url", "https://go.example.com"]).start().await,
        new_url(),
        unique("key"),
    );
    let body = json!({ "url": url, "title": "once" });
    let answers = join_all((0..8).map(|_| keyed(&app, &key, &body))).await;
    assert!(answers.iter().all(|answer| answer.status == 201 && answer.json == answers[0].json));
    assert_eq!(answers.iter().filter(|answer| answer.header("idempotent-replayed") == "true").count(), 7);

    app.restart();
    assert_eq!(keyed(&app, &key, &json!({ "title": "once", "url": url })).await.json, answers[0].json);
    keyed(&app, &key, &json!({ "url": url })).await.expect_problem(422, "different request");
    assert_eq!(column(&app.get(&format!("/links?url={url}")).await.json, "id").len(), 1);

    let colleague = app.with_key(&app.post("/keys", json!({ "name": "colleague" })).await.text_at("/key"));
    assert_ne!(keyed(&colleague, &key, &body).await.expect(201).json["id"], answers[0].json["id"]);
}

async fn an_idempotency_key_never_brings_back_a_purged_link_and_survives_a_refusal(backend: Backend) {
    let (app, key, code) = (TestApp::start(backend).await, unique("key"), unique("code"));
    let taken = app.shorten(json!({ "url": new_url() })).await;
    keyed(&app, &key, &json!({ "url": new_url(), "code": taken })).await.expect_problem(409, "taken");
    let body = json!({ "url": new_url(), "code": code });
    let first = keyed(&app, &key, &body).await.expect(201);
    app.delete(&format!("/links/{code}?purge=true")).await.expect(204);
    assert_ne!(keyed(&app, &key, &body).await.expect(201).json["id"], first.json["id"]);
}
